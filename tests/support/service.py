"""The HTTP service on a real port: inside the test's process, or as a `changke serve` of its own.

api = serve(open_shop(secret=SECRET))         # in this process; api.url, api.shop
api.as_customer("c1").chat("你好")              # or api.as_staff("mei"); `api` itself is the shop
server = start_server("--workers", "2", rate_limit=5)  # a process on the test's database; server.api, server.process
"""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta

import httpx
import psutil
import pytest
import uvicorn

from changke.http import create_app
from changke.tokens import mint

SECRET = "a-secret-for-tests-and-nothing-else-0123456789"
PATIENCE = 90
# Making a transport loads every certificate, which takes longer than most tests.
_TRANSPORT = {"verify": False, "trust_env": False, "limits": httpx.Limits(max_connections=None)}


def eventually(look, seconds=PATIENCE):
    """The first true thing that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return seen


class Api(httpx.Client):
    """A client that holds one token."""

    def __init__(self, url, secret=None, token=None, shop=None):
        token = token or secret
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=url, headers=headers, timeout=PATIENCE, **_TRANSPORT)
        self.url, self.secret, self.token, self.shop = url, secret, token, shop
        self._others = []

    def holding(self, token):
        self._others.append(Api(self.url, token=token, shop=self.shop))
        return self._others[-1]

    def as_customer(self, user_id):
        return self.holding(mint(self.secret, "customer", user_id, timedelta(hours=1)))

    def as_staff(self, name="mei"):
        return self.holding(mint(self.secret, "staff", name, timedelta(hours=1)))

    def call(self, method, path, body=None):
        """The JSON of a request that must succeed."""
        response = self.request(method, path, json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def read(self, path):
        return self.call("GET", path)

    def chat(self, message, **fields):
        return self.call("POST", "/chat", {"message": message} | fields)

    def chat_stream(self, message, **fields):
        """The stream's (event, data) pairs."""
        response = self.post("/chat/stream", json={"message": message} | fields)
        assert response.headers["content-type"].startswith("text/event-stream"), response.text
        events = [block.split("\n") for block in response.text.removesuffix("\n\n").split("\n\n")]
        return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for name, data in events]

    def close(self):
        for other in self._others:
            other.close()
        super().close()


@contextmanager
def running(app):
    """Serves an ASGI app from a thread, and gives its URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(PATIENCE)


class Server:
    """A `changke serve` process. Settings are keywords, as for open_agent. It starts while the test goes on."""

    def __init__(self, folder, *flags, **settings):
        settings = {"embeddings": "off", "tokenizer": "estimate"} | settings
        env = {
            name.upper() if name.startswith("openai_") else f"CHANGKE_{name.upper()}": str(value)
            for name, value in settings.items()
        }
        folder.mkdir(exist_ok=True)
        self._log, self._secret, self._api = folder / "serve.log", settings.get("secret"), None
        with self._log.open("wb") as log:
            command = [sys.executable, "-m", "changke", "serve", "--port", "0", *flags]
            self.process = subprocess.Popen(command, env=os.environ | env, cwd=folder, stdout=log, stderr=log)

    @property
    def log(self):
        return self._log.read_text("utf-8")

    @property
    def api(self):
        """Waits until turns can be served."""
        if self._api is None:
            self._api = Api(eventually(self._url), self._secret)
            eventually(lambda: self._api.read("/healthz")["embeddings"] != "loading")
        return self._api

    def kill(self):
        if self.process.poll() is None:
            for process in [*psutil.Process(self.process.pid).children(recursive=True), self.process]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()

    def close(self):
        self.kill()
        if self._api:
            self._api.close()

    def _url(self):
        assert self.process.poll() is None, self.log
        return next((json.loads(line)["url"] for line in self.log.split("\n")[:-1] if '"serving"' in line), None)


@pytest.fixture
def serve(open_shop):
    """Serves a shop from this process, and gives a client that holds its secret, if it has one."""
    with ExitStack() as opened:

        def serve_one(shop):
            url, secret = opened.enter_context(running(create_app(shop.agent))), shop.agent.settings.secret
            api = Api(url, secret and secret.get_secret_value(), shop=shop)
            opened.callback(api.close)
            return api

        yield serve_one


@pytest.fixture
def api(serve, open_shop):
    return serve(open_shop(secret=SECRET))


@pytest.fixture
def start_server(urls, tmp_path):
    """Starts `changke serve` processes on this test's database."""
    servers = []

    def start_one(*flags, **settings):
        database = {"database_url": urls.service, "admin_database_url": urls.admin}
        servers.append(Server(tmp_path / f"server{len(servers)}", *flags, **database | settings))
        return servers[-1]

    yield start_one
    for server in servers:
        server.close()
