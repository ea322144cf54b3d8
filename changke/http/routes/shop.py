"""Updates that the shop's back end pushes. Each is stored whole or not at all."""

from pathlib import PurePosixPath

from pydantic import BaseModel

from changke.http.access import Access
from changke.http.inputs import Id, RawBody, parse_json
from changke.http.routing import Routes
from changke.http.service import TheVisit, Visit
from changke.importers import Kind, push_records
from changke.importers.documents.markup import markdown_sections
from changke.importers.passages import to_passages
from memory.business.knowledge import remove_document, replace_document
from memory.errors import InvalidInput, NotFound
from memory.text.normalize import clean

routes = Routes()


class Pushed(BaseModel):
    added: int
    updated: int
    unchanged: int
    conflicts: int
    warnings: list[str]


class Stored(BaseModel):
    source: str
    passages: int


@routes("POST", "/orders", Access.SHOP, megabytes=20)
def push_orders(visit: TheVisit, body: RawBody) -> Pushed:
    return _push(visit, "orders", body)


@routes("POST", "/products", Access.SHOP, megabytes=20)
def push_products(visit: TheVisit, body: RawBody) -> Pushed:
    return _push(visit, "products", body)


@routes("POST", "/customers", Access.SHOP, megabytes=20)
def push_customers(visit: TheVisit, body: RawBody) -> Pushed:
    return _push(visit, "customers", body)


@routes("PUT", "/knowledge/{source:path}", Access.SHOP, megabytes=20)
def put_document(visit: TheVisit, source: Id, body: RawBody) -> Stored:
    try:
        markdown = clean(body.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InvalidInput("the body must be Markdown, in UTF-8") from None
    if not (passages := to_passages(source, PurePosixPath(source).stem, markdown_sections(markdown))):
        raise InvalidInput("the document holds no text; to drop it, use DELETE")
    with visit.connection() as conn:
        replace_document(conn, source, passages)
    return Stored(source=source, passages=len(passages))


@routes("DELETE", "/knowledge/{source:path}", Access.SHOP)
def delete_document(visit: TheVisit, source: Id) -> Stored:
    with visit.connection() as conn:
        if not remove_document(conn, source):
            raise NotFound("no such document")
    return Stored(source=source, passages=0)


def _push(visit: Visit, kind: Kind, body: bytes) -> Pushed:
    if not isinstance(records := parse_json(body), list):
        raise InvalidInput(f"the body must be a JSON array of {kind}")
    report = push_records(visit.agent.services.database, visit.agent.services.clock, kind, records)
    return Pushed(**vars(report.counts), warnings=report.warnings)
