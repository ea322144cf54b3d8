"""The word patterns of this package, in the format of memory/text/patterns.py, and its tables of spellings."""

import re
from importlib.resources import files

from memory.text.patterns import Patterns

_FILES = ("words", "clauses", "people", "details", "names", "sizes", "traits", "tastes", "recall", "corrections")
_NEVER = re.compile("(?!)")


def _spellings(name: str) -> dict[str, str]:
    """Each word of a table, in lower case, with the first word of its line."""
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return {
        form.lower(): line.split(", ")[0] for line in lines if not line.startswith("#") for form in line.split(", ")
    }


SPELLINGS = _spellings("spellings.txt")
PEOPLE = _spellings("people.txt")


class _Rules(Patterns):
    def __init__(self) -> None:
        super().__init__(__package__, *(f"{name}.toml" for name in _FILES))
        words = sorted(PEOPLE.keys() - {"other"}, key=len, reverse=True)
        self._entries["en_relative"] = [word for word in words if word.isascii()]
        self._entries["zh_relative"] = [word for word in words if not word.isascii()]
        # A rule that is given once for each language, as zh_NAME and en_NAME, is also known as NAME.
        for name in [name.removeprefix("zh_") for name in self._entries if name.startswith("zh_")]:
            if f"en_{name}" in self._entries:
                self._entries.setdefault(name, f"{{zh_{name}}}|{{en_{name}}}")

    def of(self, key: str, *parts: str) -> re.Pattern[str]:
        """The first pattern KEY_PART that there is, or one that matches nothing."""
        return next((self[name] for part in parts if (name := f"{key}_{part}") in self._entries), _NEVER)


RULES = _Rules()
