"""Whether a message says that the goods have hurt somebody."""

from collections.abc import Sequence

from memory.text.patterns import Patterns

_RULES = Patterns("nodes.language.intents", "injuries.toml")
_REACH = 60  # characters before a harm in which a "nearly" or a "could" still governs it


def tells_of_injury(message: str, clauses: Sequence[str]) -> bool:
    """`message` is folded, and `clauses` are those of its clauses that no "if" governs."""
    clauses = [_RULES["no_body"].sub("□", clause) for clause in clauses]
    if _RULES["chafing"].search(message):
        clauses = [_RULES["blisters"].sub("□", clause) for clause in clauses]
    if _RULES["mending"].search(message):
        clauses = [_RULES["stitches"].sub("□", clause) for clause in clauses]
    harmed = any(_happened("accident", clause) for clause in clauses) or (
        any(_happened("ailment", clause) for clause in clauses) and _RULES["blamed"].search(message) is not None
    )
    return harmed and not (_RULES["background"].search(message) and not _RULES["accused"].search(message))


def _happened(harm: str, clause: str) -> bool:
    return any(
        not _RULES["unreal"].search(clause[max(found.start() - _REACH, 0) : found.end()])
        and not _RULES["asked_about"].search(clause[found.end() : found.end() + _REACH])
        for found in _RULES[harm].finditer(clause)
    )
