"""What a message's content blocks hold."""

from base64 import b64decode
from typing import NamedTuple

from langchain_core.messages import HumanMessage

from memory.errors import InvalidInput


class Blocks(NamedTuple):
    photos: tuple[bytes, ...] = ()
    # There was something else too, such as a PDF, or an image's URL, which is never fetched.
    unread: bool = False


def blocks_of(message: HumanMessage) -> Blocks:
    """Returns the images that hold their own bytes, whether in LangChain's, OpenAI's or Anthropic's form."""
    if isinstance(message.content, str):
        return Blocks()
    try:
        others = [dict(block) for block in message.content_blocks if block["type"] != "text"]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InvalidInput("the message has a malformed content block") from None
    encoded = [data for block in others if block["type"] == "image" and (data := _base64_in(block))]
    try:
        return Blocks(tuple(map(b64decode, encoded)), unread=len(encoded) < len(others))
    except ValueError:
        raise InvalidInput("an image block's data is not base64") from None


def text_of(message: HumanMessage) -> str:
    """Returns the message's text blocks, one to a line. LangChain's own `text` runs them together."""
    if isinstance(message.content, str):
        return message.content
    texts = [block.get("text") for block in message.content_blocks if block["type"] == "text"]
    if not all(isinstance(text, str) for text in texts):
        raise InvalidInput("a text block must hold its words as `text`")
    return "\n".join(map(str, texts))


def _base64_in(block: dict[str, object]) -> str:
    url = str(block.get("url"))
    in_url = url.partition(";base64,")[2] if url.startswith("data:") else ""
    # LangChain for JavaScript calls it `data`.
    return str(block.get("base64") or block.get("data") or in_url)
