"""A local OpenAI-compatible endpoint that says what a test tells it to.

scripted_model.script("first reply", {"commands": []}, Reply(status=429), Reply(broken=True))
scripted_model.default = lambda request: Reply("always this", delay=1)
open_agent(openai_api_key="test", openai_base_url=scripted_model.url)
"""

import json
import threading
import zlib
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

EMBEDDING_SIZE = 64


@dataclass(frozen=True)
class Reply:
    text: str = ""
    delay: float = 0
    status: int = 200
    error: dict | None = None
    finish_reason: str | None = "stop"
    # Sends nothing until the endpoint stops.
    hang: bool = False
    # Sends keep-alive bytes for ever, as a provider under load does.
    trickle: bool = False
    # Drops the connection halfway through the body.
    broken: bool = False
    # Sent as the whole body, in place of a completion.
    raw: bytes | None = None


OVERFLOWS = {
    "openai": Reply(status=400, error={"code": "context_length_exceeded", "message": "Too many tokens."}),
    "llama.cpp": Reply(status=400, error={"type": "exceed_context_size_error", "message": "Try increasing it."}),
    "vllm": Reply(status=400, error={"message": "This model's maximum context length is 2048 tokens."}),
    "dashscope": Reply(status=400, error={"message": "Range of input length should be [1, 2048]"}),
}


@dataclass(frozen=True)
class Request:
    path: str
    body: dict

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def wants_json(self):
        return "response_format" in self.body

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.messages)


class ScriptedModel:
    """A reply is a Reply, a text, a dict (sent as JSON), or a function from the request to one of those."""

    def __init__(self):
        self.default = "NO_ANSWER"
        self.requests = []
        self.embedding_requests = []
        self.embedding_status = 200
        self.stopped = threading.Event()
        self._script = deque()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies):
        """The next chat requests get these, in order; later ones get `default`."""
        self._script.extend(replies)

    def reply_to(self, request):
        self.requests.append(request)
        try:
            reply = self._script.popleft()
        except IndexError:
            reply = self.default
        if callable(reply):
            reply = reply(request)
        if isinstance(reply, dict):
            reply = json.dumps(reply, ensure_ascii=False)
        return Reply(reply) if isinstance(reply, str) else reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        model = self.server.model
        request = Request(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if self.path.endswith("/embeddings"):
            model.embedding_requests.append(request)
            self._send(model.embedding_status, _embeddings(request.body))
            return
        reply = model.reply_to(request)
        if model.stopped.wait(None if reply.hang else reply.delay):
            self.close_connection = True
        elif reply.status != 200:
            self._send(reply.status, {"error": reply.error or {"message": "A scripted fault."}})
        elif reply.raw is not None:
            self._send(200, reply.raw)
        elif reply.trickle:
            self._trickle()
        elif reply.broken:
            self._begin_chunks()
            self._chunk(json.dumps(_completion(request, reply)).encode()[:60])
            self.close_connection = True
        else:
            self._send(200, _completion(request, reply))

    def _send(self, status, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def _begin_chunks(self):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def _chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _trickle(self):
        self._begin_chunks()
        while not self.server.model.stopped.wait(0.02):
            self._chunk(b"\n")
        self.close_connection = True


def _usage(request, reply):
    """A character counts as a token."""
    sent, received = len(request.text), len(reply.text)
    return {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}


def _completion(request, reply):
    message = {"role": "assistant", "content": reply.text}
    if tools := request.body.get("tools"):
        call = {"name": tools[0]["function"]["name"], "arguments": reply.text}
        message |= {"content": None, "tool_calls": [{"id": "call", "type": "function", "function": call}]}
    choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
    return {"id": "scripted", "model": request.body["model"], "choices": [choice], "usage": _usage(request, reply)}


def _embeddings(body):
    """Hashed pairs of characters, so that texts that share words lie close together."""
    texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
    data = []
    for index, text in enumerate(texts):
        vector = [0.0] * EMBEDDING_SIZE
        for start in range(len(text)):
            vector[zlib.crc32(text[start : start + 2].lower().encode()) % EMBEDDING_SIZE] += 1
        data.append({"object": "embedding", "index": index, "embedding": vector})
    return {"object": "list", "model": body["model"], "data": data, "usage": {"prompt_tokens": 0, "total_tokens": 0}}


@pytest.fixture
def scripted_model():
    with ScriptedModel() as model:
        yield model
