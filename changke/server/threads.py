"""A server's thread is one of our sessions, and the session's row says whose it is."""

from changke.demo import DEMO_CUSTOMER
from changke.server.hosted import open_hosted_agent
from memory.errors import Forbidden
from memory.offload import offload
from memory.session.sessions import Arrival, admit, get_session
from memory.text.limits import checked_id


async def check_owner(thread_id: str, customer: str) -> None:
    def check() -> None:
        with open_hosted_agent().services.database.connection() as conn:
            session = get_session(conn, checked_id(thread_id, "thread_id"))
        if session and session.user_id != customer:
            raise Forbidden("this session belongs to another customer")

    await offload(check)


async def claim(thread_id: str, user_id: str | None) -> Arrival:
    def arrive() -> Arrival:
        agent = open_hosted_agent()
        with agent.services.database.connection() as conn:
            # A chat client names no customer. In the demo, it speaks as the one whom the chat page starts with.
            is_nobodys = user_id is None and agent.settings.demo and get_session(conn, thread_id) is None
            arrival = admit(conn, thread_id, DEMO_CUSTOMER if is_nobodys else user_id, agent.services.clock.now())
        if arrival.epoch and not arrival.turns and agent.copies:
            # A new run inherits its thread's metadata, so it must not come between an erasure and the next sweep.
            agent.copies.sweep(at_once=arrival.user_id)
        return arrival

    return await offload(arrive)
