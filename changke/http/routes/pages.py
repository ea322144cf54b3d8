"""The chat page, the staff console and their files. They hold no data, so they need no token."""

from collections.abc import Sequence
from hashlib import blake2b
from mimetypes import guess_type
from pathlib import Path

from fastapi import Request, Response

from changke.http.access import Access
from changke.http.routing import Routes
from changke.http.service import TheService
from memory.errors import NotFound

WEB = Path(__file__).parents[2] / "web"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors "
)

routes = Routes()


@routes("GET", "/", Access.PUBLIC)
def chat_page(request: Request, service: TheService) -> Response:
    return _file(request, "chat.html", framed_by=("'self'", *service.settings.allowed_origins))


@routes("GET", "/staff", Access.PUBLIC)
def staff_page(request: Request) -> Response:
    return _file(request, "staff.html")


@routes("GET", "/embed.js", Access.PUBLIC)
def embed_script(request: Request) -> Response:
    return _file(request, "embed.js")


@routes("GET", "/static/{file:path}", Access.PUBLIC)
def static_file(request: Request, file: str) -> Response:
    return _file(request, file)


def _file(request: Request, name: str, framed_by: Sequence[str] = ("'none'",)) -> Response:
    # The name is looked up among the files, and never made into a path.
    files = {path.relative_to(WEB).as_posix(): path for path in WEB.rglob("*") if path.is_file()}
    if name not in files:
        raise NotFound("no such file")
    content = files[name].read_bytes()
    version = f'"{blake2b(content, digest_size=8).hexdigest()}"'
    headers = {"Content-Security-Policy": _POLICY + " ".join(framed_by), "Cache-Control": "no-cache", "ETag": version}
    if request.headers.get("if-none-match") == version:
        return Response(status_code=304, headers=headers)
    return Response(content, media_type=guess_type(name)[0], headers=headers)
