"""What a shopper wants and whom it is for. What they say now outranks the conversation, which outranks the memory."""

from collections.abc import Mapping, Sequence

from memory.business.measurements import Measurements
from memory.business.product_search import Need
from memory.business.product_text import goods_in
from memory.customer.facts import Key, NewFact, facts_about, with_changes
from memory.text.normalize import fold
from memory.text.thesaurus import are_related, pieces
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Shopping
from nodes.language.cues import has_cue
from nodes.language.needs import read_measurements, read_need
from nodes.language.statements import person_meant, usual_size_wanted

SIZES = (Key.CLOTHING_SIZE, Key.TROUSER_SIZE, Key.SHOE_SIZE)
_OF_THE_BODY = {Key.HEIGHT: "height", Key.WEIGHT: "weight", Key.AGE: "age", Key.FOOT_LENGTH: "foot length"}
_UNWANTED = (Key.ALLERGY, Key.DISLIKES, Key.AVOIDED_BRAND)
_PETS = {"cat": ("猫", "cat ", "kitten"), "dog": ("狗", "犬", "dog", "puppy")}
_GROWN_UPS = dict.fromkeys(("wife", "girlfriend", "mother"), "women")
_GROWN_UPS |= dict.fromkeys(("husband", "boyfriend", "father"), "men")
_CHILD_YEARS = 13
LONGEST_QUERY = 300


def read_shopping(matter: Matter, text: str, scene: Scene, stated: Sequence[NewFact]) -> Shopping:
    before = matter.shopping or scene.dialogue.shopping or Shopping()
    need, said = read_need(text), read_measurements(text)
    is_new = bool(goods_in(need.query)) and matter.shopping is None
    about = (
        person_meant(text) or _pet_meant(text, scene) or (None if is_new or has_cue("oneself", text) else before.about)
    )
    facts = facts_about(with_changes(scene.facts, stated), about)
    earlier = before.body if about == before.about and not is_new else Measurements()
    remembered = " ".join(f"{name} {facts[key].value}," for key, name in _OF_THE_BODY.items() if key in facts)
    body = Measurements(**read_measurements(remembered).known() | earlier.known() | said.known())
    goes_by_size = usual_size_wanted(text) or (matter.topic == "size" and not (said.known() or earlier.known()))
    sizes = [facts[key].value for key in SIZES if key in facts and goes_by_size]
    if matter.topic != "advice":
        return Shopping(about=about, body=body, sizes=sizes)
    chooses = scene.dialogue.last_topic == "compare" or has_cue("which_of_them", text)
    among = scene.dialogue.shown if chooses and not is_new and len(scene.dialogue.shown) > 1 else []
    if among:
        return Shopping(about=about, body=body, need=need, among=among, remembered=_in_view_of(need, facts))
    if not is_new and (refined := _refined(need, text, before if about == before.about else Shopping(), scene)):
        need = refined
    elif about in _GROWN_UPS:
        need = need.model_copy(update={"query": f"{need.query}, {_GROWN_UPS[about]}"})
    if body.age_years is not None and body.age_years < _CHILD_YEARS and about and not said.age_years:
        need = need.model_copy(update={"query": f"{need.query}, kids"})
    return Shopping(about=about, body=body, need=need, remembered=_in_view_of(need, facts))


def _pet_meant(text: str, scene: Scene) -> str | None:
    """Cat food is for the cat."""
    known = {fact.about for fact in scene.facts}
    return next(
        (pet for pet, names in _PETS.items() if pet in known and any(name in fold(text) for name in names)), None
    )


def _refined(need: Need, text: str, before: Shopping, scene: Scene) -> Need | None:
    """The need of a message that names no goods, taken as more about those just shown. None if it stands alone."""
    catalogue, shown = scene.catalogue, scene.dialogue.shown
    if catalogue is None or not shown or not (products := catalogue.family_of(shown[0])):
        return None
    if has_cue("asks_if_sold", text) and not has_cue("cheapest", text):
        alone = catalogue.find(need)
        if alone and len(alone[0].why) > 1 and all(match.product.family != products[0].family for match in alone):
            return None
    last = before.need or Need(query=", ".join(goods_in(products[0].title)[:1]) or products[0].title)
    if has_cue("cheapest", text) and need.sort == "best" and need.max_price is None and products[0].price:
        need = need.model_copy(update={"max_price": products[0].price - 1})
    query = f"{last.query}, {need.query}"[:LONGEST_QUERY]
    given = need.model_dump(exclude_defaults=True) | {"query": query, "ruled_out": (*last.ruled_out, *need.ruled_out)}
    refined = last.model_copy(update=given)
    is_its_own = (
        need.max_price and not has_cue("cheapest", text) and not catalogue.find(refined) and catalogue.find(need)
    )
    return None if is_its_own else refined


def _in_view_of(need: Need, facts: Mapping[str, NewFact]) -> dict[str, Need]:
    """What each remembered fact adds to the need, by its label."""
    wishes, query = {}, fold(need.query)
    for fact in facts.values():
        members = tuple(member for member in fact.members if fold(member) not in query)
        if fact.key in _UNWANTED and (members or fact.key == Key.ALLERGY):
            wishes[fact.label] = Need(ruled_out=members)
        elif fact.key == Key.BRAND and members == tuple(fact.members):
            wishes[fact.label] = Need(brand=fact.members[-1])
        elif fact.key == Key.BUDGET and not (need.max_price or need.min_price) and _is_for(need, fact):
            wishes[fact.label] = Need(max_price=read_need(f"budget {fact.value}").max_price)
    return wishes


def _is_for(need: Need, budget: NewFact) -> bool:
    """A budget that was set for some goods says nothing of others."""
    then, now = (
        [piece.key for piece in pieces(text) if piece.role == "goods"] for text in (budget.evidence, need.query)
    )
    return not then or not now or any(are_related(one, other) for one in then for other in now)
