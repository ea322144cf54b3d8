"""Layer 1, the window: what one model call sees, inside a token budget."""

from memory.context.options import ContextOptions, History
from memory.context.prompt import PartReport, Prompt, PromptReport
from memory.context.prompter import Prompter
from memory.context.summary import extract_summary, summary_due

__all__ = [
    "ContextOptions",
    "History",
    "PartReport",
    "Prompt",
    "PromptReport",
    "Prompter",
    "extract_summary",
    "summary_due",
]
