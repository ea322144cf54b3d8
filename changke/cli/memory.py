"""One customer's memory."""

from typing import Annotated

import typer

from changke.cli.common import Demo, Yes, confirm, opened_store
from changke.cli.printing import Json, print_json, print_table

app = typer.Typer(help="See, search, correct, export or erase what is remembered of a customer.", no_args_is_help=True)

User = Annotated[str, typer.Argument(help="The customer's id.")]
FactKey = Annotated[str, typer.Argument(help="As `memory show` lists it, such as allergy or height@son.")]
EMBEDDER_SECONDS = 30


@app.command()
def show(user: User, demo: Demo = False, as_json: Json = False) -> None:
    """The current facts, and the values that they replaced."""
    from memory.customer.facts import current_facts, fact_history

    with opened_store(demo) as store, store.database.connection() as conn:
        facts, history = current_facts(conn, user), fact_history(conn, user)
    if as_json:
        print_json({"facts": facts, "history": history})
        return
    for title, shown in (("Facts", facts), ("Earlier values", history)):
        rows = [(f.label, f.value, f.source, store.clock.day_of(f.updated_at), f.evidence) for f in shown]
        print_table(title, ("key", "value", "source", "date", "evidence"), rows)


@app.command()
def search(
    user: User,
    query: str,
    k: Annotated[int, typer.Option("-k", "--k", min=1, max=200, help="How many messages.")] = 5,
    demo: Demo = False,
    as_json: Json = False,
) -> None:
    """Search the customer's past conversations."""
    from changke.assembly import embedder_for
    from memory.customer.search import search_messages

    with opened_store(demo) as store:
        embedder = embedder_for(store.settings)
        embedder.start()
        embedder.wait(EMBEDDER_SECONDS)
        hits = search_messages(store.database, embedder, store.clock, user, query, k)
    if as_json:
        print_json(hits)
        return
    rows = [(f"{hit.score:.2f}", store.clock.day_of(hit.at), hit.role, hit.text) for hit in hits]
    print_table("Messages", ("score", "date", "role", "text"), rows)


@app.command()
def correct(user: User, key: FactKey, value: str, demo: Demo = False) -> None:
    """Set one fact. A list is replaced whole, and an empty value retracts."""
    from memory.business.audit import COMMAND_LINE
    from memory.fact_edits import correct_fact

    with opened_store(demo) as store:
        correct_fact(store.database, COMMAND_LINE, user, key, value, store.clock.now())
    typer.echo(f"Corrected {user}'s {key}.")


@app.command()
def delete(user: User, key: FactKey, demo: Demo = False) -> None:
    """Delete one fact and its earlier values."""
    from memory.business.audit import COMMAND_LINE
    from memory.fact_edits import delete_fact

    with opened_store(demo) as store:
        delete_fact(store.database, COMMAND_LINE, user, key, store.clock.now())
    typer.echo(f"{user} now has no {key}.")


@app.command()
def export(user: User, demo: Demo = False) -> None:
    """All that is held on the customer, as JSON."""
    from memory.business.audit import COMMAND_LINE, record
    from memory.erasure import export_customer

    with opened_store(demo) as store, store.database.transaction() as conn:
        record(conn, COMMAND_LINE, "export", user, store.clock.now())
        print_json(export_customer(conn, user, store.clock.now()))


@app.command()
def forget(user: User, demo: Demo = False, yes: Yes = False) -> None:
    """Erase the customer's facts and conversations. Orders and agreed actions stay on record."""
    from memory.business.audit import COMMAND_LINE, record
    from memory.erasure import erase_customer

    confirm(f"Erase everything remembered of {user}?", yes)
    with opened_store(demo) as store:
        sessions = erase_customer(store.database, user)
        with store.database.connection() as conn:
            record(conn, COMMAND_LINE, "erase", user, store.clock.now())
    typer.echo(f"Erased {user}'s facts and {len(sessions)} session(s). Orders and agreed actions stay on record.")
