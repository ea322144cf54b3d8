"""Trying each part of an installation."""

from collections.abc import Callable
from typing import TYPE_CHECKING, get_args

import typer

from changke.cli.common import Demo, opened_store
from memory.errors import ChangkeError, Unavailable

if TYPE_CHECKING:
    from changke.store import Store
    from nodes.services import Services

# Long enough for the embedding model's first download.
EMBEDDER_SECONDS = 600


def doctor(demo: Demo = False) -> None:
    """Check the settings, the policy, the database, the shop, the embeddings and the model. Exits 1 if one fails."""
    from changke.assembly import assemble

    with opened_store(demo) as store:
        services = assemble(store)
        checks: dict[str, Callable[[], str]] = {
            "settings": lambda: f"policy {store.settings.policy or 'built in'}, time zone {store.clock.zone}",
            "database": lambda: _database(store),
            "data": lambda: _data(store),
            "returns": lambda: _returns(services),
            "shop": lambda: _shop(services),
            "embeddings": lambda: _embeddings(store, services),
            "model": services.assistant.check,
        }
        passed = [_report(name, check) for name, check in checks.items()]
    if not all(passed):
        raise typer.Exit(1)


def _report(name: str, check: Callable[[], str]) -> bool:
    try:
        typer.echo(f"ok    {name}: {check()}")
    except ChangkeError as error:
        typer.secho(f"FAIL  {name}: {error}", fg="red")
        return False
    return True


def _database(store: "Store") -> str:
    from changke.store import is_embedded

    with store.database.connection() as conn:
        [row] = conn.execute(
            """SELECT current_setting('server_version') AS postgres, extversion AS pgvector, current_user AS role,
                      has_schema_privilege(current_schema(), 'CREATE') AS has_ddl
               FROM pg_extension WHERE extname = 'vector'"""
        )
    rights = "which can change the schema (see CHANGKE_ADMIN_DATABASE_URL)" if row["has_ddl"] else "with no DDL rights"
    where = f"embedded in {store.settings.home}" if is_embedded(store.settings) else "external"
    return f"{where}; Postgres {row['postgres']}, pgvector {row['pgvector']}; role {row['role']}, {rights}"


def _data(store: "Store") -> str:
    from memory.business.knowledge import list_documents

    with store.database.connection() as conn:
        documents = len(list_documents(conn))
        [row] = conn.execute(
            """SELECT count(*) AS orders, count(*) - count(user_id) AS ownerless,
                      (SELECT count(*) FROM products) AS products,
                      (SELECT count(*) FROM actions WHERE status = 'sending') AS sending
               FROM orders"""
        )
    return (
        f"{row['orders']} orders ({row['ownerless']} with no owner), {row['products']} products, "
        f"{documents} documents; {row['sending']} actions waiting in the outbox"
    )


def _returns(services: "Services") -> str:
    if address := services.policy.returns.address:
        return f"goods go back to {address}"
    return "the policy has no return address, so each return waits for one from staff; set returns.address"


def _shop(services: "Services") -> str:
    from changke.backend.http_shop import HttpShop
    from memory.business.policy import Extra

    if isinstance(services.shop, HttpShop):
        left_out = " or ".join(extra for extra in get_args(Extra) if not services.settlement.can_send(extra))
        to_staff = f"; backend.takes does not list {left_out}, so such wishes go to staff" if left_out else ""
        return f"a live back end; {services.shop.check()}{to_staff}"
    return "no back end; agreed actions stay in the built-in tables"


def _embeddings(store: "Store", services: "Services") -> str:
    if store.settings.embeddings == "off":
        return "off; search uses keywords alone"
    services.embedder.start()
    services.embedder.wait(EMBEDDER_SECONDS)
    if (vectors := services.embedder.embed(["你好"])) is None:
        raise Unavailable("the embedding model cannot be used; search uses keywords alone until it can")
    return f"{services.embedder.name}, {vectors.shape[1]} dimensions"
