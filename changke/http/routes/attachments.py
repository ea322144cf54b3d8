"""Customers' photos, in and out."""

from collections.abc import AsyncIterator
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated

from fastapi import Depends, Request, Response

from changke.http.access import Access
from changke.http.bodies import MEGABYTE
from changke.http.inputs import Id
from changke.http.routing import Routes
from changke.http.service import TheVisit
from memory.business.attachments import get_attachment
from memory.text.limits import LARGEST_PHOTO_MEGABYTES

routes = Routes()


async def _spooled(request: Request) -> AsyncIterator[IO[bytes]]:
    """Uploads wait for their turn on disk, so that many at once take little memory."""
    with SpooledTemporaryFile(MEGABYTE) as file:
        async for chunk in request.stream():
            file.write(chunk)
        yield file


@routes("POST", "/users/{user_id}/attachments", Access.OWNER, megabytes=LARGEST_PHOTO_MEGABYTES)
def upload(visit: TheVisit, user_id: Id, photo: Annotated[IO[bytes], Depends(_spooled)]) -> dict[str, str]:
    return {"id": visit.agent.add_photo(user_id, photo)}


@routes("GET", "/attachments/{photo_id}", Access.OWNER)
def download(visit: TheVisit, photo_id: Id) -> Response:
    with visit.connection() as conn:
        if (photo := get_attachment(conn, photo_id)) is None:
            raise visit.missing("photo")
    visit.check_owner(photo.user_id, "photo")
    return Response(photo.jpeg, media_type="image/jpeg")
