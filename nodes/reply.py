"""What a turn gives back."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, Field

from nodes.dialogue.records import Asked, Awaiting
from nodes.dialogue.scene import Intent


class Source(BaseModel):
    source: str
    title: str


class Choice(BaseModel):
    """Something to pick from. Sending `message` picks it."""

    message: str
    title: str
    detail: str = ""


class ProductCard(BaseModel):
    """A product that the answer offers or is about. It has a `sku` when the answer settles on one variant."""

    product_id: str
    title: str
    price: Decimal | None
    currency: str
    url: str | None = Field(default=None, exclude_if=lambda url: url is None)
    sku: str | None = Field(default=None, exclude_if=lambda sku: sku is None)


class Reply(BaseModel):
    session_id: str
    answer: str
    intent: Intent
    awaiting: Awaiting | None
    pending_action: dict[str, Any] | None
    selected_order: str | None
    handoff: bool
    sources: list[Source]
    choices: list[Choice] = []
    products: list[ProductCard] = []
    # A matter has ended, so this is the moment to ask for a rating.
    finished: bool = False


@dataclass
class Draft:
    """The reply while the nodes are writing it."""

    parts: list[str] = field(default_factory=list)
    # What was said, apart from its wording: equal gists are the same answer.
    gist: list[str] = field(default_factory=list)
    # Some of it has several wordings, so it reads differently from one turn to the next.
    varies: bool = False
    asked: Asked = field(default_factory=Asked)
    sources: list[Source] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    products: list[ProductCard] = field(default_factory=list)
    handoff: bool = False
    finished: bool = False
    unanswered: bool = False

    @property
    def text(self) -> str:
        return "\n".join(self.parts)
