import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from memory.text.embeddings import LocalEmbedder, OpenAIEmbedder


@pytest.fixture
def endpoint():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            server.seen += texts
            self.send_response(server.status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            rows = [{"index": index, "embedding": [3.0, 4.0]} for index in range(len(texts))]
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


def test_a_failing_endpoint_is_left_alone_for_a_while(endpoint):
    endpoint.status = 500
    model = OpenAIEmbedder("small", "key", endpoint.url)
    assert model.wait(60)
    assert model.embed(["one"]) is None
    assert model.embed(["two"]) is None
    assert endpoint.seen == ["one"]


def test_names_tell_models_and_endpoints_apart(endpoint):
    choices = [("small", None), ("large", None), ("small", endpoint.url)]
    assert len({OpenAIEmbedder(model, "key", url).name for model, url in choices}) == 3
