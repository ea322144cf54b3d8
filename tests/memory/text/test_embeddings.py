import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from langchain_core.embeddings import Embeddings

from changke import assembly
from changke.backend.shop_client import ShopClient
from changke.settings import load_settings
from memory.errors import BadSetting
from memory.text import embeddings
from memory.text.embeddings import LocalEmbedder, OpenAIEmbedder, OwnEmbedder
from tests.support.socks import socks_proxy


@pytest.fixture
def endpoint():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            server.seen += texts
            self.send_response(server.too_long if max(map(len, texts)) > 600 else server.status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            rows = [{"index": index, "embedding": [3.0, 4.0 * text.count("谢谢")]} for index, text in enumerate(texts)]
            self.wfile.write(json.dumps({"data": rows}).encode())

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.seen, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}/v1"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_meaning_crosses_languages(embedder):
    vectors = embedder.embed(["我想退货", "I want to return it", "天气不错", "", "\ud800 x" * 4000])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)
    assert vectors[0] @ vectors[1] > 0.7 > 0.3 > vectors[0] @ vectors[2]


def test_a_vector_does_not_depend_on_its_batch_or_thread(embedder):
    texts = [f"parcel {'very ' * number}late" for number in range(8)]
    with ThreadPoolExecutor(4) as threads:
        alone = np.concatenate(list(threads.map(lambda text: embedder.embed([text]), texts)))
    # The trailing space changes no token, but avoids the remembered vector.
    assert ((alone * embedder.embed([f"{text} " for text in texts])).sum(axis=1) > 0.99).all()


def test_a_model_that_cannot_be_had_is_reported_once(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    model = LocalEmbedder(tmp_path)
    assert model.status == "loading"
    assert not model.wait(60)
    assert not model.wait(60)
    assert (model.status, model.embed(["hello"])) == ("off", None)
    assert caplog.text.count("keywords alone") == 1


@pytest.mark.parametrize(
    "then", ["model.start(); time.sleep(0.15)", "assert model.wait(60); Thread(target=work, daemon=True).start()"]
)
def test_the_cached_model_needs_no_network_and_lets_the_process_exit_at_any_time(embedder, monkeypatch, then):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    script = f"""
import time
from threading import Thread
from changke.postgres.folders import cache_folder
from memory.text.embeddings import LocalEmbedder
model = LocalEmbedder(cache_folder())
def work():
    model.embed([f"parcel {{number}}" for number in range(5000)])
{then}
time.sleep(0.05)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_endpoint_gets_masked_text_once(endpoint):
    model = OpenAIEmbedder("small", "key", endpoint.url)
    assert model.wait(60)
    for _ in range(2):
        assert np.allclose(model.embed(["我的手机13800138000谢谢"]), [[0.6, 0.8]])
    (sent,) = endpoint.seen
    assert "谢谢" in sent
    assert "13800138000" not in sent


@pytest.mark.parametrize(("status", "sent"), [(500, ["one", "."]), (429, ["one"])])
def test_a_failing_endpoint_is_left_alone_for_a_while(endpoint, status, sent):
    endpoint.status = status
    model = OpenAIEmbedder("small", "key", endpoint.url)
    assert model.wait(60)
    assert model.embed(["one"]) is None
    assert model.embed(["two"]) is None
    assert endpoint.seen == sent


def test_names_tell_models_and_endpoints_apart(endpoint):
    choices = [("small", None), ("large", None), ("small", endpoint.url)]
    assert len({OpenAIEmbedder(model, "key", url).name for model, url in choices}) == 3


@pytest.mark.parametrize("status", [400, 413, 500])
def test_a_text_that_is_too_long_is_cut_and_holds_up_no_other(endpoint, status):
    endpoint.too_long = status
    model = OpenAIEmbedder("small", "key", endpoint.url)
    assert model.wait(60)
    assert np.allclose(model.embed(["短", "谢谢" + "长" * 3000, "谢谢"]), [[1, 0], [0.6, 0.8], [0.6, 0.8]])
    assert model.embed(["next"]) is not None


def test_embeddings_use_a_socks_proxy_and_the_back_end_and_webhook_go_direct(endpoint, monkeypatch):
    with socks_proxy(monkeypatch, endpoint.url) as tunnels:
        assert ShopClient(endpoint.url, "s" * 32, 30).request("GET", "/orders").status == 404
        assert not tunnels
        model = OpenAIEmbedder("small", "key", endpoint.url)
        assert model.wait(60)
        assert model.embed(["one"]) is not None
        assert tunnels


def test_the_model_is_asked_of_the_mirror_in_dot_env_through_a_socks_proxy(endpoint, monkeypatch, tmp_path):
    for name in ("HF_ENDPOINT", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setattr(assembly, "cache_folder", lambda: tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text(f"HF_ENDPOINT={endpoint.url}/\n")
    with socks_proxy(monkeypatch, endpoint.url) as tunnels:
        assert not assembly.embedder_for(load_settings()).wait(60)
    assert tunnels
    assert any(path.startswith("/v1/sentence-transformers/") for path in endpoint.seen)


class Own(Embeddings):
    model = "tiny"

    def __init__(self):
        self.seen, self.answering = [], threading.Event()

    def embed_documents(self, texts):
        self.seen += texts
        self.answering.wait()
        return [[3.0, 4.0] for _ in texts]

    def embed_query(self, text):
        raise NotImplementedError


def test_an_agent_takes_any_langchain_embeddings_and_masks_what_it_sends(open_shop):
    own = Own()
    own.answering.set()
    embedder = open_shop(embeddings=own).agent.services.embedder
    assert embedder.wait(60)
    assert np.allclose(embedder.embed(["ring 13800138000"]), [[0.6, 0.8]])
    assert "ring 138****8000" in own.seen
    assert embedder.name == "tiny@Own"


def test_own_embeddings_that_hang_are_given_up_and_left_alone(monkeypatch, caplog):
    monkeypatch.setattr(embeddings, "_REMOTE_SECONDS", 0.05)
    own = Own()
    model = OwnEmbedder(own)
    assert model.wait(60)
    assert model.embed(["one"]) is None
    own.answering.set()
    assert model.embed(["two"]) is None
    assert "TimeoutError" in caplog.text


@pytest.mark.parametrize("given", ["remote", object()])
def test_what_cannot_embed_is_refused(given):
    with pytest.raises(BadSetting, match="CHANGKE_EMBEDDINGS"):
        load_settings(embeddings=given)
