"""Running the service under uvicorn."""

import gc
import logging
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors import Multiprocess

from changke.agent import Agent
from changke.assembly import assemble
from changke.extensions import agent_keywords, extended_settings, open_extended
from changke.http.access import is_loopback
from changke.http.app import create_app
from changke.http.metrics import SHARED_FOLDER
from changke.logs import log_as_json
from changke.settings import Settings
from changke.store import open_store
from memory.errors import BadSetting

log = logging.getLogger("changke.http")

# How long a stopping service waits for requests. Turns that have begun are finished even after that.
DRAIN_SECONDS = 30
_OBJECTS_BETWEEN_COLLECTIONS = 10_000
_OPTIONS: dict[str, Any] = {
    "log_config": None,
    # Uvicorn's own would hold ids and query strings.
    "access_log": False,
    "server_header": False,
    "ws": "none",
    "timeout_keep_alive": 75,
    "timeout_graceful_shutdown": DRAIN_SECONDS,
}


def serve(settings: Settings, host: str, port: int, workers: int) -> None:
    """Until SIGTERM or Ctrl-C."""
    if settings.secret is None and not is_loopback(host):
        raise BadSetting(f"anybody could reach {host}, so set CHANGKE_SECRET first")
    log_as_json(settings.log_level)
    with _bound(host, port) as listener:
        if workers == 1:
            _serve_here(settings, listener)
        else:
            _serve_in_workers(settings, listener, workers)


def worker_app() -> FastAPI:
    """One worker's app, with an agent of its own."""
    # The parent's `--demo` comes through the environment.
    settings = extended_settings()
    log_as_json(settings.log_level)
    agent = open_extended(Agent, settings)
    _spare_the_collector_once_ready(agent)
    app = create_app(agent)
    serving = app.router.lifespan_context

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with agent:
            async with serving(app):
                yield

    app.router.lifespan_context = lifespan
    return app


def spare_the_collector() -> None:
    """Exempt all that is loaded from garbage collection, which would stop every turn to go through it again."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def _spare_the_collector_once_ready(agent: Agent) -> None:
    def wait() -> None:
        agent.wait_until_ready()
        spare_the_collector()

    threading.Thread(target=wait, name="changke collector", daemon=True).start()


def _serve_here(settings: Settings, listener: socket.socket) -> None:
    # Uvicorn raises the signal again once it has drained, which would end the process before the agent is closed.
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    with open_extended(Agent, settings) as agent:
        _spare_the_collector_once_ready(agent)
        _announce(listener)
        uvicorn.Server(uvicorn.Config(create_app(agent), **_OPTIONS)).run([listener])


def _serve_in_workers(settings: Settings, listener: socket.socket, workers: int) -> None:
    # A bad setting is reported once, here, and not by every worker each time it is restarted.
    keywords = agent_keywords(Agent)
    with closing(open_store(settings)) as store:
        assemble(store, keywords.get("tasks", ()), keywords.get("tools", ())).assistant.close()
    with tempfile.TemporaryDirectory(prefix="changke-metrics-") as folder:
        os.environ.update({SHARED_FOLDER: folder, "CHANGKE_DEMO": str(settings.demo)})
        config = uvicorn.Config(
            f"{__name__}:worker_app", factory=True, workers=workers, timeout_worker_healthcheck=60, **_OPTIONS
        )
        _announce(listener)
        Multiprocess(config, sockets=[listener]).run()


def _bound(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise BadSetting(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # Accepted connections inherit this. Without it, each small write can wait 40 ms for the last one's receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(listener: socket.socket) -> None:
    host, port, *_ = listener.getsockname()
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info("serving", extra={"url": url})
    if sys.stdout.isatty():
        print(f"Customers: {url}/\nStaff:     {url}/staff")
