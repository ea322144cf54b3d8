"""Real servers on a database of their own, with their files in a temporary folder."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from uuid import uuid4

import httpx
import pytest
from langgraph_sdk import get_sync_client

from changke import open_agent
from changke.postgres.binaries import postgres_programs
from changke.tokens import mint
from tests.support.shop import MovingClock, Shop

PROJECT = Path(__file__).parents[3]
AEGRA = PROJECT / ".venv-aegra" / "bin"
PATIENCE = 240


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.2)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Site:
    eventually = staticmethod(eventually)

    def __init__(self, stack, folder, postgres, template, secret, environment):
        name = f"test_{uuid4().hex}"
        self.database = postgres.ensure(name, template=template)
        stack.callback(postgres.drop, name)
        self.stack, self.folder, self.secret = stack, folder, secret
        self.urls, self.processes, self.redis = [], [], None
        self._settings = settings = {"database_url": self.database.service, "admin_database_url": self.database.admin}
        settings |= {"embeddings": "off", "tokenizer": "estimate"}
        ours = {f"CHANGKE_{key.upper()}": value for key, value in (settings | {"secret": secret or ""}).items()}
        self.environment = os.environ | ours | environment
        shutil.copy(PROJECT / "langgraph.json", folder)
        shutil.copy(PROJECT / "examples" / "own_task.py", folder)
        (folder / "changke").symlink_to(PROJECT / "changke")

    @cached_property
    def shop(self):
        """An agent in the test's own process, on the same database."""
        return Shop(self.stack.enter_context(open_agent(background=False, **self._settings)), MovingClock())

    def start_dev(self):
        langgraph = Path(sys.executable).with_name("langgraph")
        self._serve(langgraph, "dev", "--no-browser", "--no-reload")

    def start_aegra(self):
        self.redis = self.folder / "redis.sock"
        redis = shutil.which("redis-server") or AEGRA / "redis-server"
        self._spawn(redis, "--port", 0, "--unixsocket", self.redis, "--save", "", "--rdbcompression", "no")
        eventually(self.redis.exists)
        self.environment |= {
            "DATABASE_URL": self.database.admin,
            "REDIS_BROKER_ENABLED": "true",
            "REDIS_URL": f"unix://{self.redis}",
            "LEASE_DURATION_SECONDS": "10",
            "HEARTBEAT_INTERVAL_SECONDS": "2",
            "REAPER_INTERVAL_SECONDS": "1",
            "STUCK_PENDING_THRESHOLD_SECONDS": "20",
        }
        # One after the other, since Aegra's migrations take no lock.
        for _ in range(2):
            self._serve(AEGRA / "uvicorn", "aegra_api.main:app")

    def new_customer(self):
        return self.shop.customer(f"c-{uuid4().hex[:8]}")

    def headers(self, customer=None, role="customer"):
        token = mint(self.secret, role, customer.user_id, timedelta(hours=1)) if customer else self.secret
        return {"Authorization": f"Bearer {token}"} if token else {}

    def sdk(self, customer=None, on=0, headers=None):
        """The customer's client, or with none the shop's."""
        headers = self.headers(customer) if headers is None else headers
        client = get_sync_client(url=self.urls[on], api_key=None, headers=headers, timeout=PATIENCE)
        self.stack.callback(client.close)
        return client

    def http(self, method, path, customer=None, headers=None, **request):
        headers = self.headers(customer) if headers is None else headers
        return httpx.request(method, self.urls[-1] + path, headers=headers, timeout=PATIENCE, **request)

    def chat_ui(self, text, headers):
        """Sends what agent-chat-ui does for a request and its approval, and returns the state after them."""

        def call(path, **body):
            response = self.http("POST", path, headers={"Origin": "http://localhost:3000", **headers}, json=body)
            assert "event: error" not in response.raise_for_status().text
            assert response.headers["access-control-allow-origin"] in ("*", "http://localhost:3000")
            return response

        thread = f"/threads/{call('/threads').json()['thread_id']}"
        options = {"assistant_id": "changke", "stream_mode": ["values", "messages-tuple", "custom"]}
        options |= {"stream_subgraphs": True, "stream_resumable": True}
        message = {"id": str(uuid4()), "type": "human", "content": [{"type": "text", "text": text}]}
        call(f"{thread}/runs/stream", input={"messages": [message]}, **options)
        [paused] = call(f"{thread}/history", limit=10).json()
        assert paused["tasks"][0]["interrupts"]
        approve = {"resume": {"decisions": [{"type": "approve"}]}}
        head = {"checkpoint_id": paused["checkpoint"]["checkpoint_id"], "checkpoint_ns": ""}
        call(f"{thread}/runs/stream", input={}, command=approve, checkpoint=head, **options)
        assert call("/threads/search", metadata={"graph_id": "changke"}, limit=100).json()
        return call(f"{thread}/history", limit=10).json()[0]["values"]

    def holds(self, words):
        """Which of the database, Redis, the server's files and its log hold these words."""
        dump = subprocess.run([postgres_programs() / "pg_dump", self.database.admin], capture_output=True, check=True)
        places = {"database": dump.stdout}
        if self.redis:
            with socket.socket(socket.AF_UNIX) as redis:
                redis.connect(str(self.redis))
                redis.sendall(b"SAVE\r\n")
                assert redis.recv(16) == b"+OK\r\n"
        for pattern in ("*.log", "*.rdb", ".langgraph_api/*.pckl"):
            places |= {file.name: file.read_bytes() for file in self.folder.glob(pattern)}
        forms = (words.encode(), words.encode().hex().encode())
        return {place for place, data in places.items() if any(form in data for form in forms)}

    def _serve(self, *command):
        port = free_port()
        process = self._spawn(*command, "--port", port)
        url = f"http://127.0.0.1:{port}"

        def is_up():
            assert process.poll() is None, (self.folder / "server.log").read_text()[-4000:]
            with suppress(httpx.TransportError):
                return httpx.get(f"{url}/healthz").is_success

        eventually(is_up)
        self.urls.append(url)
        self.processes.append(process)

    def _spawn(self, *command):
        with (self.folder / "server.log").open("ab") as log:
            process = subprocess.Popen(
                list(map(str, command)), cwd=self.folder, env=self.environment, stdout=log, stderr=log
            )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process


@pytest.fixture(scope="session")
def deploy(postgres, template, tmp_path_factory):
    @contextmanager
    def deployed(server, *, secured=True, migrated=True, **environment):
        with ExitStack() as stack:
            secret = secrets.token_hex(20) if secured else None
            folder = tmp_path_factory.mktemp(server)
            site = Site(stack, folder, postgres, template if migrated else "template0", secret, environment)
            site.start_aegra() if server == "aegra" else site.start_dev()
            yield site

    return deployed
