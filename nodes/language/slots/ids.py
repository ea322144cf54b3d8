"""Order ids and tracking numbers, told apart from the other numbers in a message."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from nodes.language.slots.cues import Cue
from nodes.language.slots.words import plain, stands_alone

_TOKEN = re.compile(r"#?[A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*")
_SPACED = re.compile(r"(?<![A-Za-z0-9])(?:[A-Z]{2,3} ?)?[0-9]{2,6}(?: [0-9]{2,6}){2,6}(?![A-Za-z0-9])")
_GOES_ON = re.compile(r"[a-z0-9]|[-.][0-9]")
_ANY_NUMBER = re.compile(r"(?<![订定])单号\W*[是为]?\W*$")
_SEPARATORS = re.compile(r"[\s#_-]")
_ORDER_LABEL = Cue("ids", "order_label")
_ORDER_AFTER = Cue("ids", "order_after")
_TRACKING_LABEL = Cue("ids", "tracking_label")
_TRACKING_SHAPE = Cue("ids", "tracking_shape")
_OTHER_LABEL = Cue("ids", "other_label")
_OTHER_SHAPE = Cue("ids", "other_shape")
_PHONE_SHAPE = Cue("ids", "phone_shape")
_MOBILE_SHAPE = Cue("ids", "mobile_shape")
_UNIT = Cue("ids", "unit")
_TAIL = Cue("ids", "tail")
_LONGEST = 40
_CONTEXT = 48


def order_ids(text: str) -> list[str]:
    """The tokens that look like an order id, as typed but for their width."""
    found = []
    for token, before, after in _numbered_tokens(unicodedata.normalize("NFKC", text), _TOKEN):
        if _is_order_id(token.lower(), before, after):
            found.append(token)
    return list(dict.fromkeys(found))


def return_tracking_number(text: str, order_ids: Iterable[str] = ()) -> str | None:
    """The tracking number in the text, in capitals. One that is called so outranks one that only looks it."""
    narrow, orders = unicodedata.normalize("NFKC", text), {squash(order_id) for order_id in order_ids}
    unlabelled = None
    for token, before, after in (*_numbered_tokens(narrow, _SPACED), *_numbered_tokens(narrow, _TOKEN)):
        number = squash(token)
        if number in orders or len(number) < 8 or _digits(number) < 6 or _MOBILE_SHAPE.whole(number):
            continue
        if _UNIT.after(after, 0) or _OTHER_SHAPE.whole(token.lower()):
            continue
        if _TRACKING_LABEL.before(before, len(before)) or _TRACKING_SHAPE.whole(number):
            return number.upper()
        # A bare 单号 is said of parcels and orders alike, and this is none of the customer's orders.
        is_an_order = _ORDER_LABEL.before(before, len(before)) and not _ANY_NUMBER.search(before)
        labelled = is_an_order or _OTHER_LABEL.before(before, len(before))
        if not (labelled or token.startswith("#") or _PHONE_SHAPE.whole(token) or len(number) < 10):
            unlabelled = unlabelled or number.upper()
    return unlabelled


@lru_cache(maxsize=1024)
def squash(identifier: str) -> str:
    return _SEPARATORS.sub("", plain(identifier))


def find_id(text: str, identifier: str) -> int | None:
    """Where plain text spells out this id. A short number must be presented as one, since it could be anything."""
    wanted = squash(identifier)
    if not wanted or wanted not in squash(text):
        return None
    for start, end in _spellings(text, wanted):
        if len(wanted) >= 6 or (_digits(wanted) and not wanted.isdigit()):
            return start
        if _UNIT.after(text, end) or _OTHER_LABEL.before(text, start):
            continue
        if text[start] == "#" or _ORDER_LABEL.before(text, start) or (len(wanted) >= 4 and wanted.isdigit()):
            return start
        if len(wanted) == 3 and stands_alone(text, start, end):
            return start
    return None


def stated_tails(text: str) -> list[tuple[str, int]]:
    """What plain text gives as the last digits of an order, and where."""
    return [
        (next(filter(None, found.groups())), found.start())
        for found in _TAIL.matches(text)
        if not _OTHER_LABEL.before(text, found.start())
    ]


def possible_tails(text: str, *, listed: bool) -> list[tuple[str, int]]:
    """Numbers that may be the end of an id: any long one, and a short one that is pointed at or answers a list."""
    tails = []
    for found in _TOKEN.finditer(text):
        (start, end), tail = found.span(), found[0].lstrip("#")
        if _digits(tail) < 3 or _UNIT.after(text, end) or _OTHER_LABEL.before(text, start):
            continue
        pointed = _ORDER_AFTER.after(text, end) or _ORDER_LABEL.before(text, start) or found[0] != tail
        if listed or pointed or len(tail) >= 6 or (len(tail) >= 4 and stands_alone(text, start, end)):
            tails.append((squash(tail), start))
    return tails


def _numbered_tokens(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, str, str]]:
    """Each token with some digits, and the plain text on either side of it."""
    for found in pattern.finditer(text):
        if len(found[0]) <= _LONGEST and _digits(found[0]) >= 3:
            start, end = found.span()
            yield found[0], plain(text[max(0, start - _CONTEXT) : start]), plain(text[end : end + _CONTEXT])


def _is_order_id(token: str, before: str, after: str) -> bool:
    if _OTHER_SHAPE.whole(token) or _UNIT.after(after, 0):
        return False
    if _ORDER_LABEL.before(before, len(before)):
        return True
    if _OTHER_LABEL.before(before, len(before)) or _TRACKING_LABEL.before(before, len(before)):
        return False
    if token.startswith("#"):
        return _digits(token) >= 4 or not before
    if _PHONE_SHAPE.whole(token) or _TRACKING_SHAPE.whole(token):
        return False
    return _digits(token) >= (6 if any(character.isalpha() for character in token) else 8)


def _digits(token: str) -> int:
    return sum(map(str.isdigit, token))


def _spellings(text: str, squashed: str) -> Iterator[tuple[int, int]]:
    """Where the id stands, with at most one separator between characters. A pattern for each id is slow to compile."""
    for first in re.finditer(rf"(?<![a-z0-9]){re.escape(squashed[0])}", text):
        start, end = first.span()
        for character in squashed[1:]:
            end += text.startswith((" ", "_", "-"), end)
            if not text.startswith(character, end):
                break
            end += 1
        else:
            if not _GOES_ON.match(text, end):
                yield start - text.endswith("#", 0, start), end
