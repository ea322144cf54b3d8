"""`changke serve`."""

from typing import Annotated

import typer

from changke.cli.common import Demo, settings_for


def serve(
    demo: Demo = False,
    host: Annotated[str, typer.Option(help="Any but this machine's own address needs CHANGKE_SECRET.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes to serve from.")] = 1,
) -> None:
    """Serve the HTTP API, the chat page and the staff console."""
    settings = settings_for(demo)
    from changke.http import server

    server.serve(settings, host, port, workers)
