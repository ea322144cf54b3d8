"""A learned second opinion on whether a reason for a return claims a fault, for wording that the rules do not know."""

from nodes.language.faults.judge import FaultJudge

__all__ = ["FaultJudge"]
