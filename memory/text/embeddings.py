"""Turning text into vectors: by a local model, by a provider's, or not at all."""

import hashlib
import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from http import HTTPStatus
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

log = logging.getLogger("changke.embeddings")

Vectors = NDArray[np.float32]
Status = Literal["loading", "ready", "off"]
Encode = Callable[[list[str]], Vectors | None]

_REMEMBERED_VECTORS = 4096
_REMOTE_SECONDS = 5.0
_REMOTE_PAUSE_SECONDS = 30.0
# The smallest limits among common providers.
_REMOTE_BATCH = 10
_REMOTE_CHARACTERS = 2000
_SHORTEST_CUT = 64
_PROBE = "."


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Names the vector space: vectors under different names are never compared."""

    @property
    def status(self) -> Status: ...

    def start(self) -> None:
        """Begin loading in the background, once, and return at once."""

    def wait(self, timeout: float) -> bool:
        """Start if need be, and wait for loading to end. True if the model is ready."""

    def embed(self, texts: Sequence[str]) -> Vectors | None:
        """One unit vector a row; None while the model is loading, off or failing."""


class NoEmbedder:
    """Search by keywords alone."""

    name = "off"
    status: Status = "off"

    def start(self) -> None:
        pass

    def wait(self, timeout: float) -> bool:
        return False

    def embed(self, texts: Sequence[str]) -> Vectors | None:
        return None


class _BackgroundEmbedder(ABC):
    """Loads on a thread of its own, and remembers recent vectors, since a turn needs its message's more than once."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._encode: Encode | None = None
        self._started = False
        self._settled = threading.Event()
        self._lock = threading.Lock()
        self._recent: OrderedDict[bytes, Vectors] = OrderedDict()

    @abstractmethod
    def _load(self) -> Encode: ...

    @property
    def status(self) -> Status:
        if not self._settled.is_set():
            return "loading"
        return "ready" if self._encode else "off"

    def start(self) -> None:
        with self._lock:
            if not self._started:
                self._started = True
                threading.Thread(target=self._settle, name="load-embeddings", daemon=True).start()

    def wait(self, timeout: float) -> bool:
        self.start()
        self._settled.wait(timeout)
        return self.status == "ready"

    def embed(self, texts: Sequence[str]) -> Vectors | None:
        if self._encode is None:
            return None
        if not texts:
            return np.empty((0, 0), np.float32)
        keys = [hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest() for text in texts]
        with self._lock:
            vectors = {key: self._recent[key] for key in keys if key in self._recent}
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in vectors}:
            fresh = self._encode(list(missing.values()))
            if fresh is None:
                return None
            vectors.update(zip(missing, (row / (np.linalg.norm(row) or 1) for row in fresh), strict=True))
        self._remember(vectors)
        return np.stack([vectors[key] for key in keys])

    def _remember(self, vectors: dict[bytes, Vectors]) -> None:
        with self._lock:
            for key, vector in vectors.items():
                self._recent[key] = vector
                self._recent.move_to_end(key)
            while len(self._recent) > _REMEMBERED_VECTORS:
                self._recent.popitem(last=False)

    def _settle(self) -> None:
        try:
            self._encode = self._load()
        except Exception as error:
            log.warning("The embedding model could not be loaded, so search uses keywords alone: %s", error)
        finally:
            self._settled.set()


class LocalEmbedder(_BackgroundEmbedder):
    """Multilingual MiniLM on this machine, downloaded into `cache` at first use, from Hugging Face or its `mirror`."""

    def __init__(self, cache: Path, mirror: str | None = None) -> None:
        super().__init__("paraphrase-multilingual-MiniLM-L12-v2-int8")
        self._folder = cache / "models" / self.name
        self._mirror = mirror

    def _load(self) -> Encode:
        from memory.text.minilm import MiniLM

        return MiniLM(self._folder, self._mirror).encode


class _ProviderEmbedder(_BackgroundEmbedder):
    """A LangChain model, which may be remote, slow or down. Personal details are masked before they reach it."""

    _paused_until = 0.0
    _dimension = 0

    @abstractmethod
    def _client(self) -> "Embeddings": ...

    def _load(self) -> Encode:
        from memory.text.masking import mask

        client = self._client()

        def encode(texts: list[str]) -> Vectors | None:
            if time.monotonic() < self._paused_until:
                return None
            # Endpoints refuse empty text.
            masked = [mask(text)[:_REMOTE_CHARACTERS].strip() or _PROBE for text in texts]
            batches = (masked[start : start + _REMOTE_BATCH] for start in range(0, len(masked), _REMOTE_BATCH))
            try:
                return np.concatenate([self._batch(client, batch) for batch in batches])
            except Exception as error:
                # Turns must not each wait on an endpoint that is down. The error's text may quote the customer.
                self._paused_until = time.monotonic() + _REMOTE_PAUSE_SECONDS
                log.warning("The embeddings endpoint failed (%s); search uses keywords for now", type(error).__name__)
                return None

        return encode

    def _batch(self, client: "Embeddings", texts: list[str]) -> Vectors:
        vectors = self._unless_refused(client, texts)
        return np.concatenate([self._alone(client, text) for text in texts]) if vectors is None else vectors

    def _alone(self, client: "Embeddings", text: str) -> Vectors:
        """The vector of as much of the text as the model takes, or of nothing if it refuses even the start."""
        while (vectors := self._unless_refused(client, [text])) is None:
            if len(text) <= _SHORTEST_CUT:
                return self._call(client, [_PROBE])
            text = text[: len(text) // 2]
        return vectors

    def _unless_refused(self, client: "Embeddings", texts: list[str]) -> Vectors | None:
        """None if these texts fail and a short one works. Providers share no error that means "too long"."""
        try:
            return self._call(client, texts)
        except Exception as error:
            if isinstance(error, TimeoutError) or getattr(error, "status_code", None) == HTTPStatus.TOO_MANY_REQUESTS:
                raise
        self._call(client, [_PROBE])
        return None

    def _call(self, client: "Embeddings", texts: list[str]) -> Vectors:
        rows: Future[list[list[float]]] = Future()

        def ask() -> None:
            try:
                rows.set_result(client.embed_documents(texts))
            except Exception as error:
                rows.set_exception(error)

        # A daemon, so that a call that hangs holds up neither the turn nor the process's exit.
        threading.Thread(target=ask, name="embed", daemon=True).start()
        vectors = np.array(rows.result(_REMOTE_SECONDS), np.float32)
        self._dimension = self._dimension or vectors.shape[1]
        if vectors.shape != (len(texts), self._dimension) or not vectors.size or not np.isfinite(vectors).all():
            raise ValueError("not one finite vector a text, of the size that the endpoint gave before")
        return vectors


class OpenAIEmbedder(_ProviderEmbedder):
    """Any OpenAI-compatible endpoint."""

    def __init__(self, model: str, api_key: str, base_url: str | None = None) -> None:
        # A digest, because an address may hold a password and the name is stored.
        endpoint = hashlib.sha256((base_url or "").rstrip("/").encode()).hexdigest()[:8]
        super().__init__(f"{model}@{endpoint}")
        self._model, self._api_key, self._base_url = model, api_key, base_url

    def _client(self) -> "Embeddings":
        from langchain_openai import OpenAIEmbeddings

        return OpenAIEmbeddings(
            model=self._model,
            openai_api_key=lambda: self._api_key,
            openai_api_base=self._base_url,
            check_embedding_ctx_length=False,
            # Only ends a call that was already given up.
            request_timeout=2 * _REMOTE_SECONDS,
            max_retries=0,
        )


class OwnEmbedder(_ProviderEmbedder):
    """A caller's own LangChain `Embeddings`. Its class and its model's name, if it has one, name the vector space."""

    def __init__(self, embeddings: "Embeddings") -> None:
        names = (getattr(embeddings, field, None) for field in ("model", "model_name", "model_id"))
        model = next((name for name in names if isinstance(name, str)), "")
        super().__init__(f"{model}@{type(embeddings).__name__}")
        self._embeddings = embeddings

    def _client(self) -> "Embeddings":
        return self._embeddings


def space_of(embedder: Embedder, vectors: Vectors) -> str:
    """Stored beside each vector. It holds the size too, which an endpoint may change under the same name."""
    return f"{embedder.name}/{vectors.shape[-1]}"


def current_space(embedder: Embedder) -> str | None:
    """The space that the embedder works in, or None while it cannot. Free after the first call."""
    probe = embedder.embed([_PROBE])
    return None if probe is None else space_of(embedder, probe)
