"""Which language a customer is writing in."""

import re

from memory.text.normalize import HAN, Language, fold
from nodes.language.patterns import load_words

_WORDS = {name: frozenset(words.split()) for name, words in load_words("nodes.language", "detect.toml").items()}
_NOT_PROSE = re.compile(r"https?://[!-~]+|(?<![!-~])[!-?A-~]+@[!-~]+|“[^“”]{1,60}”|「[^「」]{1,60}」")
_LATIN = re.compile(r"[a-z0-9][a-z0-9']*")
_SYLLABLE = (
    r"(?:[zcs]h|[bpmfdtnlgkhjqxrzcsyw])(?:[iu]?(?:ang|an|ao|ai|a)|i?ong|eng|en|ei|ing|in|ie|iu|ou|u[oien]|[eiouv])"
)
_PINYIN = re.compile(f"(?:{_SYLLABLE}){{1,10}}|a|er")


def language_of(text: str, *, is_first: bool = False) -> Language | None:
    """The language of the sentence around any names and ids; None when the message doesn't tell.

    A first message has no conversation to go by, so fewer words decide it.
    """
    prose = _NOT_PROSE.sub(" ", fold(text))
    words = [
        word for word in _LATIN.findall(prose) if word.replace("'", "").isalpha() and word not in _WORDS["neutral"]
    ]
    english = sum(word in _WORDS["english"] for word in words)
    if HAN.search(prose):
        chinese = sum(character in _WORDS["chinese"] for character in prose)
        return "en" if english >= 2 * chinese + 1 and len(words) >= 2 else "zh"
    if _is_pinyin(words, english):
        return "zh"
    return "en" if english or len(words) >= (2 if is_first else 3) else None


def _is_pinyin(words: list[str], english: int) -> bool:
    spelled = [word for word in words if _PINYIN.fullmatch(word)]
    joined = "".join(spelled)
    return len(spelled) > english and any(word in joined for word in _WORDS["pinyin"])
