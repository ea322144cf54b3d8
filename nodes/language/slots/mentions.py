"""Where a message speaks of things that were bought or are for sale, and which of them it means."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from memory.business.records import Item, Product
from nodes.language.slots.corrections import replaces
from nodes.language.slots.cues import Cue
from nodes.language.slots.goods import named_goods
from nodes.language.slots.options import OptionHit, option_hits
from nodes.language.slots.titles import Echo, read_title
from nodes.language.slots.words import plain, split_words, stands_alone

Role = Literal["named", "kept", "denied"]

_LEAD_IN = 5  # words
_BYSTANDER = Cue("mentions", "bystander_before")
_BYSTANDER_AFTER = Cue("mentions", "bystander_after")
_DENIED = Cue("mentions", "denied_before")
_KEPT = Cue("mentions", "kept_before")
_KEPT_AFTER = Cue("mentions", "kept_after")
_KEPT_LATER = Cue("mentions", "kept_later")
_UNKEPT = Cue("mentions", "unkept_before")
_CLAUSE_START = Cue("mentions", "clause_start")
_GOES_AFTER = Cue("mentions", "goes_after")
_CONTRAST = Cue("mentions", "contrast")
_EITHER = Cue("mentions", "either_after")
_VERB_AFTER = Cue("mentions", "verb_after")
_PLURAL_AFTER = Cue("mentions", "plural_after")
_DROPPED = Cue("mentions", "dropped_before")
_NOT_DROPPED = Cue("mentions", "not_dropped_after")
_MOVED = Cue("mentions", "moved_before")
_MOVED_AFTER = Cue("mentions", "moved_after")
_PRAISED = Cue("mentions", "praised_before")
_PRAISED_AFTER = Cue("mentions", "praised_after")
_CONCESSION = Cue("mentions", "concession")
_POINTED = Cue("mentions", "pointed_after")
_WANTED = Cue("mentions", "wanted_before")
_WANTED_AFTER = Cue("mentions", "wanted_after")
_BOUNDARY = Cue("mentions", "boundary")
_AND = Cue("common", "conjunction")
_LIST_GAP = Cue("mentions", "list_gap")
_TARGET = Cue("variants", "target_before")
_VALUE_FOR = Cue("variants", "value_for")
_PIVOT = Cue("variants", "pivot")
_WANTED_VALUE = Cue("variants", "wanted_before")
_CAME_WITH = Cue("mentions", "came_with")
_ALONG_WITH = Cue("mentions", "along_with_before")
_CAME_ALONG = Cue("mentions", "came_along")
_ALL_OF_THEM = Cue("items", "all_of_them")
_LIST_REACH = 60
_OBJECT_REACH = 16


@dataclass(frozen=True)
class Mention:
    """A name at `start`:`end`. The words about it run from `opens` to `closes`."""

    start: int
    end: int
    opens: int
    closes: int
    titles: list[str]
    role: Role
    listed: bool  # joined to the mention before it by a mere "and"
    companion: bool = False  # only says which order: "the bag that came with the lamp"


@dataclass
class _Name:
    start: int
    end: int
    closeness: dict[str, int]


def find_mentions(text: str, titles: Sequence[str]) -> list[Mention]:
    """Each mention in plain text, with the titles that fit it best."""
    echoes = {title: read_title(title).echoes(text) for title in dict.fromkeys(titles)}
    names = _names(text, echoes) or _descriptions(text, echoes)
    # What an item is to be exchanged for is not another item.
    names = names[:1] + [name for last, name in pairwise(names) if not _is_a_target(text, name, last)]
    cuts = [0, *(_cut(text, left.end, right.start) for left, right in pairwise(names)), len(text)]
    mentions: list[Mention] = []
    for name, (opens, closes) in zip(names, pairwise(cuts), strict=False):
        listed = bool(mentions) and _LIST_GAP.whole(text[mentions[-1].end : name.start])
        role = _role(text, name.start, name.end)
        if role == "denied" and mentions and _is_contrasted(text, name, mentions[-1]):
            role, listed = "named", False
        best = _best_titles(text, name, opens, closes, echoes)
        mention = Mention(name.start, name.end, opens, closes, best, role, listed)
        if mentions and _takes_the_place(text, mention, mentions[-1]):
            mentions[-1] = replace(mentions[-1], role="denied")
        mentions.append(mention)
    _share_keeps(text, mentions)
    _mark_companions(text, mentions)
    return mentions


def opens_with_goods(text: str) -> bool:
    """Whether the first thing that plain text speaks of is some kind of goods, as in "my blender is leaking"."""
    return any(
        len(split_words(text[:start])) <= _LEAD_IN and not _is_bystander(text, start, end)
        for start, end, _, guessed in named_goods(text)[:1]
        if not guessed and _role(text, start, end) == "named"
    )


def asks_for_goods(text: str) -> bool:
    """Whether plain text clearly makes some kind of goods its subject."""
    return any(
        _WANTED.before(text, start) or _WANTED_AFTER.after(text, end) or stands_alone(text, start, end)
        for start, end, _, guessed in named_goods(text)
        if not guessed and not _is_bystander(text, start, end) and _role(text, start, end) == "named"
    )


def narrow(text: str, things: Sequence[Item | Product]) -> list[tuple[Role, list[int]]]:
    """For each set of options in the text ("the white M and the black L"), the indexes of the things that fit best."""
    pivot = _PIVOT.pattern.search(text)
    hits = [hit for hit in option_hits(text, [thing.options for thing in things]) if hit.values]
    groups: list[list[OptionHit]] = []
    named: set[str] = set()
    for hit in hits:
        if (pivot and hit.start >= pivot.end()) or _WANTED_VALUE.before(text, hit.start):
            break
        if groups and (hit.labelled or named.isdisjoint(hit.names)):
            groups[-1].append(hit)
            named |= hit.names
        elif not groups or _is_joined(text, groups[-1][-1].end, hit.start):
            groups.append([hit])
            named = set(hit.names)
    described = []
    for group in groups:
        fits = [sum(hit.fits(thing.options) for hit in group) for thing in things]
        best = max(fits)
        role = _role(text, group[0].start, group[-1].end)
        described.append((role, [index for index, fit in enumerate(fits) if fit == best]))
    return described


def points_by_option(text: str, things: Sequence[Item | Product]) -> bool:
    """Whether an option stands in for a name, as in "the blue one"."""
    return any(
        hit.values and (_POINTED.after(text, hit.end) or stands_alone(text, hit.start, hit.end))
        for hit in option_hits(text, [thing.options for thing in things])
    )


def _is_a_target(text: str, name: _Name, last: _Name) -> bool:
    is_another_line = _VALUE_FOR.before(text, name.start) and name.closeness.keys().isdisjoint(last.closeness)
    return _TARGET.before(text, name.start) and not is_another_line


def _is_contrasted(text: str, name: _Name, earlier: Mention) -> bool:
    gap = text[earlier.end : name.start]
    return earlier.role == "kept" and _CONTRAST.whole(gap) and not _EITHER.after(text, name.end)


def _takes_the_place(text: str, later: Mention, earlier: Mention) -> bool:
    """As in "the mug, sorry, I mean the lamp"."""
    return (
        later.role == earlier.role == "named"
        and set(later.titles).isdisjoint(earlier.titles)
        and replaces(text, earlier.end, later.start, later.end)
    )


def _share_keeps(text: str, mentions: list[Mention]) -> None:
    """A keep before or after a list holds for all of it, as far as the next clause."""
    gaps = ["", *(text[left.end : right.start] for left, right in pairwise(mentions))]
    opens_clause = [_VERB_AFTER.after(text, one.end) or _GOES_AFTER.after(text, one.end) for one in mentions]
    for index in range(len(mentions) - 1, 1, -1):  # "keep the lamp, the mug and the cable go back"
        if opens_clause[index] and mentions[index].listed and "," not in gaps[index] and "," in gaps[index - 1]:
            opens_clause[index - 1] = True
    for index, one in enumerate(mentions):
        if one.listed and one.role == "named" and mentions[index - 1].role == "kept" and not opens_clause[index]:
            mentions[index] = replace(one, role="kept")
    for index in range(len(mentions) - 1, 0, -1):  # 台灯和杯子留着 keeps both
        earlier, later = mentions[index - 1 : index + 1]
        if not (later.listed and later.role == "kept"):
            continue
        shares_verb = (
            "," not in gaps[index]
            and _PLURAL_AFTER.after(text, later.end)
            and _CLAUSE_START.before(text, earlier.start)
        )
        if shares_verb or not gaps[index].isascii():
            mentions[index - 1] = replace(earlier, role="kept")


def _mark_companions(text: str, mentions: list[Mention]) -> None:
    for index, (left, right) in enumerate(pairwise(list(mentions))):
        gap = text[left.end : right.start]
        if _CAME_WITH.whole(gap) and right.role == "named":
            mentions[index] = replace(mentions[index], closes=right.closes)
            mentions[index + 1] = replace(right, role="kept", companion=True, closes=right.end)
        elif _CAME_ALONG.whole(gap) and _ALONG_WITH.before(text, left.start):
            mentions[index] = replace(left, role="kept", companion=True)


def _is_joined(text: str, end: int, start: int) -> bool:
    """Whether two values of one option are a list, as in 白色和黑色, and not a story about one thing."""
    return start - end < 3 or (start - end < _LIST_REACH and _AND.within(text[end:start]))


def _names(text: str, echoes: dict[str, list[Echo]]) -> list[_Name]:
    names = []
    in_goods: set[int] = set()
    for goods in named_goods(text):
        in_goods.update(() if goods.guessed else range(goods.start, goods.end))
        name = text[goods.start : goods.end]
        fits = {title: read_title(title).closeness(goods) or int(read_title(title).ends_like(name)) for title in echoes}
        if closeness := {title: fit for title, fit in fits.items() if fit}:
            names.append(_Name(goods.start, goods.end, closeness))
    for title, found in echoes.items():
        names += [
            _Name(echo.start, echo.end, {title: 2})
            for echo in found
            if echo.names_it and not in_goods.issuperset(range(echo.start, echo.end))
        ]
    return [name for name in _merged(text, names) if not _is_bystander(text, name.start, name.end)]


def _descriptions(text: str, echoes: dict[str, list[Echo]]) -> list[_Name]:
    """A title's other words name it only when they are pointed with: "透明的那个"."""
    goods = {position for one in named_goods(text) for position in range(one.start, one.end)}
    names = [
        _Name(echo.start, echo.end, {title: 1})
        for title, found in echoes.items()
        for echo in found
        if not text[echo.start : echo.end].isdigit()
        and goods.isdisjoint(range(echo.start, echo.end))
        and (
            echo.words >= 4
            or _is_definite(text, echo)
            or _POINTED.after(text, echo.end)
            or stands_alone(text, echo.start, echo.end)
        )
    ]
    return _merged(text, names)


def _is_definite(text: str, echo: Echo) -> bool:
    """As in "the duffel", for a duffel bag."""
    return echo.end - echo.start > 5 and text.endswith(("the ", "my "), 0, echo.start)


def _merged(text: str, names: list[_Name]) -> list[_Name]:
    """Joins names that overlap, and compounds such as "coffee mug", whose last word says what they are."""
    merged: list[_Name] = []
    for name in sorted(names, key=lambda name: name.start):
        last = merged[-1] if merged else None
        if last and (name.start < last.end or (name.start == last.end and last.closeness.keys() & name.closeness)):
            last.end = max(last.end, name.end)
            last.closeness |= {title: max(fit, last.closeness.get(title, 0)) for title, fit in name.closeness.items()}
        elif (
            last
            and name.start == last.end + 1
            and text[last.end - 1 : name.start + 1].replace(" ", "", 1).encode().isalpha()
        ):
            last.end, last.closeness = name.end, name.closeness
        else:
            merged.append(name)
    return merged


def _best_titles(text: str, name: _Name, opens: int, closes: int, echoes: dict[str, list[Echo]]) -> list[str]:
    if len(name.closeness) == 1:
        return list(name.closeness)
    pivot = _PIVOT.pattern.search(text, name.end, closes)
    closes = pivot.start() if pivot else closes
    # A family's name, such as "watch", counts no more for a title that spells it out.
    generic = any(kind.family is None for one in named_goods(text[name.start : name.end]) for kind in one.kinds)
    scores = {}
    for title, closeness in name.closeness.items():
        found = echoes[title]
        near = found[bisect_left(found, (opens,)) : bisect_left(found, (closes,))]
        leading = [echo for echo in near if echo.start < name.end]
        if generic:
            leading = [echo for echo in leading if echo.start < name.start or echo.end > name.end or echo.names_it]
        trailing = sum(echo.words for echo in near if echo.start >= name.end)
        scores[title] = (closeness + sum(echo.words for echo in leading), trailing)
    best = max(scores.values())
    fitting = [title for title, score in scores.items() if score == best]
    # Of boots and running shoes, "the shoes" are those that are called so.
    typed = text[name.start : name.end].removesuffix("s").removesuffix("子")
    called_so = [title for title in fitting if typed in plain(title)]
    return called_so if called_so and not _ALL_OF_THEM.within(text[opens:closes]) else fitting


def _cut(text: str, after: int, before: int) -> int:
    """Where the words about one mention give way to those about the next: the last boundary outside brackets."""
    after = max(after, text.rfind(")", after, before) + 1)
    return max((found.start() for found in _BOUNDARY.pattern.finditer(text, after, before)), default=after)


def _is_bystander(text: str, start: int, end: int) -> bool:
    """Whether the thing only figures in the story, as in "too small for my laptop"."""
    return _BYSTANDER.before(text, start) or _BYSTANDER_AFTER.after(text, end)


def _role(text: str, start: int, end: int) -> Role:
    if _DENIED.before(text, start):
        return "denied"
    if _is_kept_before(text, start, end) or _is_kept_after(text, start, end):
        return "kept"
    return "kept" if any(says(text, start, end) for says in (_is_dropped, _is_kept_later, _is_praised)) else "named"


def _is_kept_before(text: str, start: int, end: int) -> bool:
    """In 毛巾留着杯子退, the keep is the towel's."""
    return _KEPT.before(text, start) and not _UNKEPT.before(text, start) and not _GOES_AFTER.after(text, end)


def _is_kept_after(text: str, start: int, end: int) -> bool:
    """In 退杯子不退毛巾, it is the towel's too."""
    keep = _KEPT_AFTER.pattern.match(text, end + text.startswith(" ", end))
    if keep is None:
        return False
    rest = text[keep.end() : keep.end() + _OBJECT_REACH]
    has_object = any(one.start == 0 and not _GOES_AFTER.after(rest, one.end) for one in named_goods(rest))
    return not (has_object and (_WANTED.before(text, start) or text.startswith(" ", end)))


def _is_dropped(text: str, start: int, end: int) -> bool:
    """Whether it is taken off the request: "drop the lamp", "leave the lamp out"."""
    if _DROPPED.before(text, start):
        return not _NOT_DROPPED.after(text, end)
    return _MOVED_AFTER.after(text, end) and _MOVED.before(text, start)


def _is_kept_later(text: str, start: int, end: int) -> bool:
    """Whether a following "I'll keep it" can mean nothing else."""
    keep = _KEPT_LATER.pattern.match(text, end)
    return keep is not None and not _WANTED.before(text, start) and not named_goods(keep[0])


def _is_praised(text: str, start: int, end: int) -> bool:
    if not (_PRAISED.before(text, start) or _PRAISED_AFTER.after(text, end)):
        return False
    others = (one for one in named_goods(text) if one.start >= end or one.end < start - 1)
    return not _CONCESSION.within(text[end : end + _LIST_REACH]) or any(
        not _is_bystander(text, one.start, one.end) for one in others
    )
