"""The optional model: it proposes, and code decides."""

from nodes.language.model.assistant import Assistant
from nodes.language.model.calls import CallRecord
from nodes.language.model.options import ModelOptions, StructuredOutput
from nodes.language.model.turn import ModelReading, TurnModel

__all__ = ["Assistant", "CallRecord", "ModelOptions", "ModelReading", "StructuredOutput", "TurnModel"]
