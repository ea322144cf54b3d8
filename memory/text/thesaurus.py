"""A text about goods, cut into the names that goods.txt and qualities.txt know and the words that they do not."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal, NamedTuple, cast

from memory.text.normalize import HAN, fold
from memory.text.terms import STOP_TERMS, words

Role = Literal[
    "goods", "audience", "quality", "use", "filler", "and", "with", "not", "non", "free", "word", "character", "stop"
]
NAMED: tuple[Role, ...] = ("goods", "audience", "quality", "use")

_HAN = r"\u3400-\u9fff"
# A character, a word, or a break, which in Chinese a space also is.
_TOKEN = re.compile(rf"[{_HAN}]|[^\W_{_HAN}]+(?:(?:'|(?<=\d)\.(?=\d))[a-z\d]+)*|[,;.!?()。\n|/、&]|(?<=[{_HAN}]) ")
_ARTICLES = frozenset({"a", "an", "the", "my", "your"})
_TOOL_ENDINGS = ("器", "机", "壶", "刀", "er", "r")
_JOINING = frozenset("/、&")


class Piece(NamedTuple):
    role: Role
    text: str
    # The stems of its words, or its characters.
    stems: tuple[str, ...]

    @property
    def key(self) -> str:
        return "".join(self.stems)


@dataclass(eq=False)
class Sense:
    """One line of a file."""

    parent: "Sense | None"
    is_loose: bool
    names: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Thesaurus:
    roles: dict[tuple[str, ...], Role]
    beginnings: frozenset[tuple[str, ...]]
    senses: dict[str, set[Sense]]
    version: str


@lru_cache(maxsize=2048)
def pieces(text: str) -> tuple[Piece, ...]:
    """The text from left to right, taking the longest known name at each place."""
    tokens = [token for token in _TOKEN.findall(fold(text)) if token not in _ARTICLES]
    stems = tuple(map(_stem, tokens))
    thesaurus, found, start = _thesaurus(), list[Piece](), 0
    while start < len(tokens):
        stop = max(_ends(stems, start), default=start + 1)
        role = thesaurus.roles.get(stems[start:stop]) or _plain_role(tokens[start], stems[start])
        if role == "word" and stop > start + 1:  # It only looks as if it held a name.
            found += [Piece(_plain_role(tokens[at], ""), tokens[at], (stems[at],)) for at in range(start, stop)]
        else:
            found.append(
                Piece(role, ("" if HAN.match(tokens[start]) else " ").join(tokens[start:stop]), stems[start:stop])
            )
        start = stop
    # One character is a name only where a word ends: the 包 of 包邮 and the 红 of 红枣 are none.
    return tuple(
        piece._replace(role="character") if _is_lone(piece) and after.role == "character" else piece
        for piece, after in zip(found, [*found[1:], Piece("stop", "", ())], strict=False)
    )


def names_within(piece: Piece) -> set[str]:
    """The keys of a name and of the qualities inside it, as 羊毛 is inside 羊毛衫."""
    spans = (piece.stems[start:stop] for start in range(len(piece.stems)) for stop in _ends(piece.stems, start))
    inner = ("".join(span) for span in spans if _thesaurus().roles[span] in NAMED[1:])
    return {piece.key, *(key for key in inner if len(key) > 1)} if piece.role in NAMED else set()


@cache
def synonyms(key: str) -> frozenset[str]:
    """The keys of all the names that mean this, or a kind of it, and nothing else."""
    senses = _thesaurus().senses
    asked = senses.get(key, set())
    return frozenset({key}).union(
        name for name, meant in senses.items() if all(sense in asked or sense.parent in asked for sense in meant)
    )


def tools_for(key: str) -> frozenset[str]:
    """The keys of the goods that are named after this deed, as 加湿器 is after 加湿 and a dryer after "dry"."""
    senses = _thesaurus().senses
    names = [key + ending for ending in _TOOL_ENDINGS] + [key.removesuffix("i") + "yer"]
    return frozenset().union(*(synonyms(name) for name in names if name in senses and len(key) > 1))


def broader(key: str, *, loosely: bool = False) -> set[str]:
    """The keys of the names of its family. With `loosely`, only of a family whose name its members often go by."""
    parents = (sense.parent for sense in _thesaurus().senses.get(key, ()) if sense.parent)
    return {name for parent in parents if parent.is_loose or not loosely for name in parent.names}


@cache
def audiences(within: str | None = None) -> frozenset[str]:
    """The keys of the names of all those whom goods are made for, or of one group of them."""
    if within:
        return synonyms(pieces(within)[0].key)
    return frozenset("".join(stems) for stems, role in _thesaurus().roles.items() if role == "audience")


def are_related(key: str, other: str) -> bool:
    """Whether the two names are of one family."""
    senses = _thesaurus().senses
    return bool({one.parent or one for one in senses[key]} & {one.parent or one for one in senses[other]})


def thesaurus_version() -> str:
    return _thesaurus().version


def _is_lone(piece: Piece) -> bool:
    return piece.role in ("goods", "quality") and len(piece.text) == 1 and bool(HAN.match(piece.text))


def _plain_role(token: str, stem: str) -> Role:
    if not token[0].isalnum():
        return "and" if token in _JOINING else "stop"
    return "filler" if stem in STOP_TERMS else "character" if HAN.match(token) else "word"


@lru_cache(maxsize=16384)
def _stem(token: str) -> str:
    return token if token in _always_plural() else "".join(words(token)) or token


@cache
def _always_plural() -> frozenset[str]:
    """Goods such as shorts and glasses, whose singular is something else."""
    names = {name for line in _lines("goods.txt") if line[0] != "!" for name in line.split()}
    singular = {name for line in _lines("qualities.txt") for name in line.split()} | names
    plurals = (name for name in names if name.endswith("s") and "_" not in name)
    return frozenset(name for name in plurals if name[:-1] not in singular and name[:-2] not in names) | {"glasses"}


def _lines(name: str) -> list[str]:
    lines = files(__package__).joinpath(name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def _ends(stems: tuple[str, ...], start: int) -> list[int]:
    thesaurus, ends, stop = _thesaurus(), [], start + 1
    while stop <= len(stems) and stems[start:stop] in thesaurus.beginnings:
        if stems[start:stop] in thesaurus.roles:
            ends.append(stop)
        stop += 1
    return ends


@cache
def _thesaurus() -> _Thesaurus:
    lines = _lines("goods.txt") + _lines("qualities.txt")
    roles: dict[tuple[str, ...], Role] = {tuple(term): "filler" for term in STOP_TERMS if HAN.match(term)}
    senses: defaultdict[tuple[Role, tuple[str, ...]], set[Sense]] = defaultdict(set)
    role: Role = "goods"
    family = None
    for line in lines:
        if line.startswith("["):
            role = cast(Role, line.strip("[]"))
            continue
        sense = Sense(family if line.startswith(" ") else None, line.startswith("~"))
        family = sense.parent or sense
        for name in line.lstrip(" ~!").split():
            stems = tuple(_stem(token) for token in _TOKEN.findall(name) if token not in _ARTICLES)
            if line.startswith("!"):
                roles.setdefault(stems, "word")
            elif role in NAMED or roles.get(stems) not in NAMED:
                # Of two parts the later counts: nuts are something to be had in other goods.
                roles[stems] = role
                senses[role, stems].add(sense)
                sense.names.add("".join(stems))
    return _Thesaurus(
        roles=roles,
        beginnings=frozenset(stems[:size] for stems in roles for size in range(1, len(stems) + 1)),
        senses={"".join(stems): senses[role, stems] for stems, role in roles.items() if role in NAMED},
        version=hashlib.blake2b("\n".join(lines).encode(), digest_size=6).hexdigest(),
    )
