"""What a message does to the conversation. Each rule either claims the message or passes it to the next."""

from memory.business.tickets import leave_queue
from nodes.dialogue.consenting import decide
from nodes.dialogue.continuing import carry_on
from nodes.dialogue.starting import start
from nodes.language.consent import read_consent
from nodes.language.topics import Topic
from nodes.turn import Plan, Turn


def make_plan(turn: Turn) -> Plan:
    return _while_held(turn) or _escalate(turn) or decide(turn) or _take_offer(turn) or carry_on(turn) or start(turn)


def _while_held(turn: Turn) -> Plan | None:
    ticket, reading = turn.rows.ticket, turn.reading
    if ticket is None:
        return None
    if ticket.status == "waiting" and ticket.holds_until and reading.has("leaves_queue"):
        turn.writes.append(lambda conn: leave_queue(conn, turn.session_id, turn.now))
        turn.rows.ticket = None
        turn.say("staff.left_queue")
        return None if reading.sure and reading.topic.intent not in ("other", "human") else Plan()
    if not turn.is_held:
        return None
    turn.draft.handoff = True
    return Plan()


def _escalate(turn: Turn) -> Plan | None:
    understanding = turn.reading.understanding
    asks = understanding.sure and any(request.topic == Topic.HUMAN for request in understanding.requests[1:])
    if understanding.escalation or (asks and not understanding.refuses_staff):
        return Plan(handoff=understanding.escalation or "person")
    return None


def _take_offer(turn: Turn) -> Plan | None:
    reading, offer = turn.reading, turn.last.offer
    if offer is None or turn.dialogue.task or turn.crossed_last_reply:
        return None
    consent = "yes" if reading.has("takes_offer") else read_consent(reading.text, "offer")
    # Unless it was put as a question, "ok" only acknowledges an offer of staff.
    in_passing = offer == "staff" and turn.last.awaiting != "confirmation"
    if consent != "yes" or (in_passing and not reading.has("firm_yes") and not reading.has("takes_offer")):
        return None
    if offer == "staff":
        reading.taken_as = Topic.HUMAN
        return Plan(handoff="person")
    return start(turn, Topic.RESUME)
