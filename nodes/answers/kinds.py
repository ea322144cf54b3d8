"""What a kind of question is, and the material from which a model may answer one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from nodes.dialogue.records import Matter
from nodes.dialogue.scene import Skill
from nodes.reply import ProductCard, Source
from nodes.turn import Turn


@dataclass(frozen=True)
class Excerpt:
    """A passage or a row in plain text, and what it stands for once an answer cites it."""

    text: str
    source: Source | None = None
    order_id: str | None = None
    product: ProductCard | None = None
    sku: str | None = None
    # The shop's own text, whose phones and addresses are no secret.
    is_public: bool = False
    # Taken as the source of an answer that cites nothing.
    is_best: bool = False


@dataclass(frozen=True, kw_only=True)
class AnswerKind(Skill):
    # Writes the answer from the catalogues.
    reply: Callable[[Turn, Matter], None]
    # Fetches what a model needs to answer it. Without this, or if it gives None, only `reply` answers.
    material: Callable[[Turn, Matter], Sequence[Excerpt] | None] | None = None
