"""The optional model: it proposes, and code decides."""

from nodes.model.assistant import Assistant
from nodes.model.calls import CallRecord
from nodes.model.options import ModelOptions, StructuredOutput
from nodes.model.turn import TurnModel

__all__ = ["Assistant", "CallRecord", "ModelOptions", "StructuredOutput", "TurnModel"]
