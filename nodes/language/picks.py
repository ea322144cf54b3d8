"""Which of an order's items a message picks, and how many of each."""

from dataclasses import replace

from memory.business.records import Item, Order
from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Scene
from nodes.dialogue.slots import Pick
from nodes.language import slots
from nodes.language.cues import has_cue, replaces_goods, without_cue
from nodes.language.exchanges import take_swaps


def take_items(task: Matter, scene: Scene, order: Order, text: str, awaiting: str | None) -> None:
    corrects = has_cue("correction", text) or has_cue("only", text)
    if awaiting == "reason" and task.picks and not corrects:
        return
    asked = awaiting == "item"
    lines = [line for line in order.lines if not (asked and task.listed_lines) or line.key in task.listed_lines]
    match = slots.match_items(text, lines, asked=asked)
    if "variant" in scene.skill(task.topic).slots and take_swaps(task, scene, order, text, match, awaiting):
        return
    match = _in_context(task, text, match, lines)
    if match.ambiguous:
        task.listed_lines = [line.key for line in match.ambiguous]
    if picks := _picks(task, match, lines, replaces=corrects or asked, whole=has_cue("whole_order", text)):
        settled = [pick for pick in task.picks if asked and task.listed_lines and pick.line not in task.listed_lines]
        task.picks = list({pick.line: pick for pick in (*settled, *picks)}.values())
        if not match.ambiguous:
            task.listed_lines = []


def _in_context(task: Matter, text: str, match: slots.ItemMatch, lines: list[Item]) -> slots.ItemMatch:
    """What the words come to, given what is already picked."""
    held = [line for line in lines if any(pick.line == line.key for pick in task.picks)]
    if match.picks:
        new = [pick for pick in match.picks if all(line.key != pick.key for line in held)]
        return replace(match, picks=new) if held and new and replaces_goods(text) else match
    if match.ambiguous or match.kept or match.more:
        return match
    if len(held) == 1 and held[0].quantity > 1:
        if has_cue("both", text) and (task.picks[0].quantity or held[0].quantity) < held[0].quantity:
            return slots.ItemMatch(quantity=held[0].quantity)
        if has_cue("correction", text) or has_cue("only", text):
            bare = slots.match_items(without_cue("around_a_count", text), held, asked=True)
            return match if bare.quantity is None else slots.ItemMatch(quantity=bare.quantity)
    return match


def _picks(task: Matter, match: slots.ItemMatch, lines: list[Item], *, replaces: bool, whole: bool) -> list[Pick]:
    held = {pick.line: pick for pick in task.picks}
    every_line = [Pick(line=line.key) for line in lines]

    def counted(pick: Pick, quantity: int | None) -> Pick:
        so_far = (pick.quantity or 0) if match.more else 0
        return pick if quantity is None else pick.model_copy(update={"quantity": so_far + quantity})

    named = [counted(held.get(pick.key, Pick(line=pick.key)), pick.quantity or None) for pick in match.picks]
    if match.kept:
        return _less(named or task.picks or every_line, match.kept, lines)
    if named:
        # Mentioning one of the chosen items again does not drop the others.
        adds = match.adds or (not replaces and all(pick.line in held for pick in named))
        return list((held | {pick.line: pick for pick in named}).values()) if adds else named
    only_one = task.picks or every_line
    if match.quantity is not None and len(only_one) == 1:
        return [counted(only_one[0], match.quantity)]
    return every_line if match.everything or whole else []


def _less(picks: list[Pick], kept: list[slots.Pick], lines: list[Item]) -> list[Pick]:
    bought = {line.key: line.quantity for line in lines}
    staying = {pick.key: pick.quantity or bought[pick.key] for pick in kept}
    left = []
    for pick in picks:
        if pick.line not in staying:
            left.append(pick)
        elif (going := bought[pick.line] - staying[pick.line]) > 0:
            left.append(pick.model_copy(update={"quantity": going}))
    return left
