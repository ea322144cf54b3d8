"""Where an address begins and ends. The pieces around its street belong to it, unless they read as talk or a name."""

import re

from memory.text.normalize import HAN
from memory.text.patterns import Patterns, Span, aligned

_RULES = Patterns(__package__, "places.toml", "addresses.toml")
_WORD = re.compile(r"\S+")
_MOST_PIECES = 8
_LONGEST_PIECE = 60


def widened(text: str, core: Span) -> Span:
    """The span of the whole address, given the part of it that was recognised."""
    # A window keeps the work linear in a text of many addresses.
    offset = max(0, core.start - _MOST_PIECES * _LONGEST_PIECE)
    text = text[offset : core.end + _MOST_PIECES * _LONGEST_PIECE]
    folded, core = aligned(text), Span(core.start - offset, core.end - offset)
    if HAN.search(folded, *core):
        start = first_chinese_piece(folded, core.start)
        return Span(offset + start, offset + _chinese_end(folded, Span(start, core.end)))
    return Span(offset + _latin_start(text, folded, core), offset + _latin_end(text, folded, core))


def first_chinese_piece(folded: str, start: int) -> int:
    """Where an address begins, given where some later piece of it does."""
    position = start
    for _ in range(_MOST_PIECES):
        piece = _RULES["zh_piece_before"].search(folded, max(0, position - _LONGEST_PIECE), position)
        if piece is None:
            break
        position, end = piece.span("piece")
        talk = max((found.end() for found in _RULES["zh_talk"].finditer(folded, position, end)), default=position)
        at_region = _RULES["region"].match(folded, start)
        if _RULES["zh_before_region" if at_region else "zh_place_piece"].fullmatch(folded, talk, end):
            start = talk
        if talk > position or (at_region and start != position):
            break
    return start


def _chinese_end(folded: str, span: Span) -> int:
    end = position = span.end
    for _ in range(_MOST_PIECES):
        piece = _RULES["zh_piece_after"].match(folded, position)
        if piece is None:
            break
        start, position = piece.span("piece")
        if _RULES["region"].match(folded, span.start) and _RULES["zh_city_named"].match(folded, start):
            break  # the next address
        talk = _RULES["zh_talk"].search(folded, start, position + _LONGEST_PIECE)
        stop = min(position, talk.start()) if talk else position
        if _RULES["zh_place_piece"].fullmatch(folded, start, stop) and not _RULES["zh_date"].match(folded, start):
            end = stop
        if stop < position:
            break
    return end


def _latin_start(text: str, folded: str, core: Span) -> int:
    start = position = core.start
    for _ in range(_MOST_PIECES):
        piece = _RULES["en_piece_before"].search(folded, max(0, position - _LONGEST_PIECE), position)
        if piece is None:
            break
        position, end = piece.span("piece")
        words = list(_WORD.finditer(text, position, end))
        talk = max((word.end() for word in words if not _is_name(word[0], text, core)), default=position)
        first = next((word.start() for word in words if word.start() >= talk and not _is_link(word[0])), end)
        if _RULES["premises"].search(folded, first, end):
            start = first
        if talk > position:
            break
    return start


def _latin_end(text: str, folded: str, core: Span) -> int:
    end = core.end
    for _ in range(_MOST_PIECES):
        piece = _RULES["en_piece_after"].match(folded, end)
        if piece is None:
            break
        words = list(_WORD.finditer(text, *piece.span("piece")))
        if words[0][0] == "on" or not all(_is_name(word[0], text, core) for word in words):
            break
        # After the postcode come only a country or a forgotten flat; anything else is more likely a person.
        closed = _RULES["en_closed"].search(folded, core.start, end)
        if closed and not (_RULES["country"].fullmatch(piece["piece"]) or _RULES["premises"].search(piece["piece"])):
            break
        end = piece.end()
    return end


def _is_name(word: str, text: str, core: Span) -> bool:
    """Whether a word can be part of a place's name. Capitals tell, unless the street was typed without them."""
    folded = aligned(word).rstrip(".")
    if _is_link(word) or (word.isupper() and _RULES["en_initials"].fullmatch(folded)) or word == "The":
        return True
    if _RULES["en_talk"].fullmatch(folded):
        return False
    return not word[0].islower() or text[slice(*core)].islower() or bool(_RULES["premises_word"].fullmatch(folded))


def _is_link(word: str) -> bool:
    return _RULES["en_link"].fullmatch(word) is not None
