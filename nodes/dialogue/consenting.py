"""Whether a message is a yes, and to what. A yes belongs to one proposal."""

from memory.business.actions import Action
from nodes.dialogue.records import ACTION_KINDS, SOCIAL, Task
from nodes.dialogue.reporting import report
from nodes.language.consent import Consent, read_consent
from nodes.language.topics import Topic
from nodes.turn import Plan, Turn

_TOPICS: dict[str, Topic] = {kind: topic for topic, kind in ACTION_KINDS.items()}


def decide(turn: Turn) -> Plan | None:
    """Claims a yes, and a decision on anything but the open proposal. A no may hold a correction, so it passes."""
    task, proposal, message = turn.dialogue.task, turn.proposal, turn.message
    if plan := _already_agreed(turn):
        return plan
    if proposal is not None and task is not None:
        consent = turn.reading.consent = _consent_to(turn, proposal)
        if message.action_id not in (None, proposal.id) and consent != "unclear":
            turn.say("proposal.replaced")
            return _ask_again(turn, task)
        if consent != "yes":
            return None
        return _settle(turn, task) if _answers(turn, proposal) else _ask_again(turn, task)
    if task is not None and turn.last.awaiting == "confirmation" and task.topic in (Topic.FORGET, Topic.WITHDRAW):
        turn.reading.consent = read_consent(message.text, "forget" if task.topic == Topic.FORGET else "withdraw")
        if turn.reading.consent == "yes" and message.action_id is None:
            return _settle(turn, task) if _answers_last_reply(turn) else _ask_again(turn, task)
    if (message.action_id or turn.last.proposal_id) and _is_yes_to_something(message.text):
        turn.say("proposal.lapsed")
        if turn.dialogue.unfinished:
            turn.say("resume.how")
        return Plan()
    return None


def _already_agreed(turn: Turn) -> Plan | None:
    """A retry after a crash, or a second yes: say how the action stands, and do nothing."""
    message = turn.message
    own = (turn.session_id, message.id)
    action = next((action for action in turn.rows.actions if (action.session_id, action.agreed_by) == own), None)
    if action is None:
        only_agrees = turn.reading.has("firm_yes") and (turn.reading.topic in SOCIAL or turn.reading.has("confirms"))
        again = turn.last.reported_id if only_agrees and not turn.dialogue.task else None
        action = turn.action(message.action_id or turn.last.proposal_id or again)
        if action is None or not action.was_agreed or _consent_to(turn, action) != "yes":
            return None
        if action.is_live:
            turn.say("action.already")
    turn.reading.taken_as = _TOPICS[action.kind]
    report(turn, turn.services.outbox.send(action))
    return Plan(advance=bool(turn.dialogue.task))


def _consent_to(turn: Turn, action: Action) -> Consent:
    names = [action.order_id or "", f"{abs(action.amount):.2f}", *(item.title for item in action.items)]
    wanted = (action.items[0].new_options or {}).values() if len(action.items) == 1 else ()
    return read_consent(turn.message.text, action.category, names, variant=wanted)


def _is_yes_to_something(text: str) -> bool:
    return any(read_consent(text, kind) == "yes" for kind in ACTION_KINDS.values())


def _answers(turn: Turn, proposal: Action) -> bool:
    if turn.message.action_id == proposal.id:
        return turn.message.names_action or not turn.crossed_last_reply
    return turn.last.proposal_id == proposal.id and _answers_last_reply(turn)


def _answers_last_reply(turn: Turn) -> bool:
    if turn.crossed_last_reply or turn.forked or turn.was_interrupted:
        return False
    return not turn.last.in_passing or turn.reading.has("firm_yes")


def _settle(turn: Turn, task: Task) -> Plan:
    turn.reading.taken_as = task.topic
    return Plan(settle=True)


def _ask_again(turn: Turn, task: Task) -> Plan:
    turn.reading.taken_as = task.topic
    return Plan(advance=True)
