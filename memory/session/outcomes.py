"""How a conversation ended: resolved by the agent, passed to staff, or neither. In doubt, it is not resolved."""

from typing import Any, Literal

Outcome = Literal["resolved", "staff", "unresolved"]
# `given`: the customer's last matter was answered or carried out. `lacking`: one of their questions had no answer,
# which no later help makes up for. `none`: anything else, such as a refusal or a question that they never answered.
Help = Literal["none", "given", "lacking"]

# Topics that neither raise a matter nor settle one.
COURTESIES = ("greeting", "thanks", "goodbye", "acknowledge", "small_talk", "statement", "who", "wait", "photo")
# Topics that an answer settles. Any other topic is a request, and is settled only by being carried out.
_QUESTIONS = (
    *("product", "advice", "compare", "size", "policy", "unanswered"),
    *("order_list", "order_details", "recall", "recall_promise"),
)
_QUESTIONS_ON_AN_ORDER = (
    *("track", "estimate", "return_how", "return_sent"),
    *("refund_progress", "exchange_progress", "request_progress"),
)

# The outcome of the session `s`, in SQL. An imported conversation has none.
_OUTCOME = """CASE
    WHEN s.imported THEN NULL
    WHEN EXISTS (SELECT FROM tickets WHERE session_id = s.id {lookup})
      OR EXISTS (SELECT FROM cases WHERE session_id = s.id AND kind <> 'return' {lookup})
      OR EXISTS (SELECT FROM actions WHERE session_id = s.id AND approval IS NOT NULL
                     AND status NOT IN ('proposed', 'declined', 'lapsed') {lookup}) THEN 'staff'
    WHEN s.help = 'given' AND coalesce(s.rating, 5) > 2 THEN 'resolved'
    ELSE 'unresolved' END"""
# For a page of conversations, each test looks one session up in an index. For many, Postgres may read each index once.
OUTCOME = _OUTCOME.format(lookup="OFFSET 0")
OUTCOME_OF_MANY = _OUTCOME.format(lookup="")


def help_in(topic: str, unanswered: bool, reply: dict[str, Any]) -> Help | None:
    """The help that one turn gave, or None if it leaves the conversation as it stood."""
    if unanswered:
        # A message that was not understood can be said again in other words; a missing answer stays missing.
        return "lacking" if topic in (*_QUESTIONS, "unrelated") else "none"
    if reply.get("awaiting") and topic not in COURTESIES:
        return "none"
    if reply.get("finished") and topic not in ("thanks", "goodbye"):
        return "given"
    if topic in COURTESIES:
        return None
    answered = topic in _QUESTIONS or (topic in _QUESTIONS_ON_AN_ORDER and reply.get("selected_order"))
    return "given" if answered else "none"
