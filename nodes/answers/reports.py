"""Telling the customer how their actions and cases stand: when they ask, and once without being asked."""

from memory.business.actions import Action, set_told
from memory.business.cases import Case, mark_told, return_of
from memory.session.transcript import NOTICE
from nodes.replies.progress import action_text, case_text, outcome_fact, without_note
from nodes.turn import Turn

MOST_NEWS = 2


def report(turn: Turn, action: Action) -> None:
    case = turn.books.return_of(action)
    if case is None and action.needs_return and action.status == "done":
        with turn.services.database.connection() as conn:
            case = return_of(conn, action.id)
    elif case is not None and turn.session_id != case.session_id:
        heard(turn, case)
    turn.say_text(action_text(turn.voice, turn.services.policy, action, case))
    if order := turn.books.order(action.order_id):
        turn.select(order)
    if case is not None and case.stage != "awaiting_parcel":
        heard(turn, case)
    _heard_outcome(turn, action)
    turn.draft.asked.reported_id = action.id
    turn.learn(outcome_fact(turn.voice, action, case))
    if action.status == "rejected":
        turn.offer_staff()


def report_case(turn: Turn, case: Case) -> None:
    turn.say_text(case_text(turn.voice, turn.services.policy, case))
    turn.draft.asked.reported_id = case.id
    heard(turn, case)


def heard(turn: Turn, case: Case) -> None:
    news = case.news(turn.now)
    if case.id not in turn.told and case.told != news:
        turn.writes.append(lambda conn: mark_told(conn, case.id, news))
    turn.told.add(case.id)


def unheard_news(turn: Turn) -> list[str]:
    """What has happened since the customer last heard, and on their return what is still open."""
    voice, policy = turn.voice, turn.services.policy
    news: list[str] = []
    for action in turn.rows.actions:
        if not action.told and action.id not in turn.told and len(news) < MOST_NEWS:
            case = turn.books.return_of(action)
            if not _stands_above(turn, action):
                news.append(action_text(voice, policy, action, case))
                if case:
                    heard(turn, case)
            _heard_outcome(turn, action)
    for case in turn.rows.cases:
        if _stands_above(turn, case):
            heard(turn, case)
        if len(news) < MOST_NEWS and _is_news(turn, case) and (text := _news_of(turn, case)):
            news.append(text)
            heard(turn, case)
    return news


def _stands_above(turn: Turn, matter: Action | Case) -> bool:
    """Whether a notice written here since the last reply says how it stands now."""
    rows, voice, policy = turn.rows, turn.voice, turn.services.policy
    notices = [said.text for said in rows.interjections if said.name == NOTICE and said.turn == rows.session.turns]
    if not notices or turn.returning:
        return False
    action = matter if isinstance(matter, Action) else turn.books.action(matter.action_id)
    case = turn.books.return_of(matter) if isinstance(matter, Action) else matter
    # A notice may leave out what staff said.
    case = without_note(case) if case else None
    if action:
        text = action_text(voice, policy, without_note(action), case)
    elif case and not case.action_id:
        text = case_text(voice, policy, case)
    else:
        return False
    return any(text in notice for notice in notices)


def _is_news(turn: Turn, case: Case) -> bool:
    if case.id in turn.told or not case.has_news(turn.now):
        return False
    return turn.returning or not case.is_open or case.stage == "received" or case.is_overdue(turn.now)


def _news_of(turn: Turn, case: Case) -> str | None:
    if case.kind != "return":
        return case_text(turn.voice, turn.services.policy, case)
    if (action := turn.books.action(case.action_id)) is None:
        return None
    voice = turn.voice
    if case.stage == "awaiting_parcel" and case.due_at and not case.is_overdue(turn.now):
        goods = voice.series(item.title for item in action.items)
        return voice("news.awaiting_parcel", order=case.order_id, goods=goods, day=voice.day(case.due_at))
    return action_text(voice, turn.services.policy, action, case)


def _heard_outcome(turn: Turn, action: Action) -> None:
    if not action.told:
        turn.writes.append(lambda conn: set_told(conn, action.id, told=True))
    turn.told.add(action.id)
