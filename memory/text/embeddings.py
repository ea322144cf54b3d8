"""Turning text into vectors: by a local model, by an OpenAI-compatible endpoint, or not at all."""

import hashlib
import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

log = logging.getLogger(__name__)

Vectors = NDArray[np.float32]
Status = Literal["loading", "ready", "off"]
Encode = Callable[[list[str]], Vectors | None]

_REMEMBERED_VECTORS = 4096
_REMOTE_SECONDS = 5.0
_REMOTE_PAUSE_SECONDS = 30.0
# The smallest limits among common providers.
_REMOTE_BATCH = 10
_REMOTE_CHARACTERS = 2000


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
    """Multilingual MiniLM on this machine, downloaded into `cache` at first use."""

    def __init__(self, cache: Path) -> None:
        super().__init__("paraphrase-multilingual-MiniLM-L12-v2-int8")
        self._folder = cache / "models" / self.name

    def _load(self) -> Encode:
        from memory.text.minilm import MiniLM

        return MiniLM(self._folder).encode


class OpenAIEmbedder(_BackgroundEmbedder):
    """Any OpenAI-compatible endpoint. Personal details are masked before they leave."""

    def __init__(self, model: str, api_key: str, base_url: str | None = None) -> None:
        # A digest, because an address may hold a password and the name is stored.
        endpoint = hashlib.sha256((base_url or "").rstrip("/").encode()).hexdigest()[:8]
        super().__init__(f"{model}@{endpoint}")
        self._model, self._api_key, self._base_url = model, api_key, base_url
        self._paused_until = 0.0
        self._dimension = 0

    def _load(self) -> Encode:
        from langchain_openai import OpenAIEmbeddings

        from memory.text.masking import mask

        client = OpenAIEmbeddings(
            model=self._model,
            openai_api_key=lambda: self._api_key,
            openai_api_base=self._base_url,
            check_embedding_ctx_length=False,
            chunk_size=_REMOTE_BATCH,
            request_timeout=_REMOTE_SECONDS,
            max_retries=0,
        )

        def encode(texts: list[str]) -> Vectors | None:
            if time.monotonic() < self._paused_until:
                return None
            # Endpoints refuse empty text.
            masked = [mask(text)[:_REMOTE_CHARACTERS].strip() or "." for text in texts]
            try:
                return self._checked(client.embed_documents(masked), len(texts))
            except Exception as error:
                # Turns must not each wait on an endpoint that is down. The error's text may quote the customer.
                self._paused_until = time.monotonic() + _REMOTE_PAUSE_SECONDS
                log.warning("The embeddings endpoint failed (%s); search uses keywords for now", type(error).__name__)
                return None

        return encode

    def _checked(self, rows: list[list[float]], count: int) -> Vectors:
        vectors = np.array(rows, np.float32)
        self._dimension = self._dimension or vectors.shape[1]
        if vectors.shape != (count, self._dimension) or not vectors.size or not np.isfinite(vectors).all():
            raise ValueError("not one finite vector a text, of the size that the endpoint gave before")
        return vectors


def space_of(embedder: Embedder, vectors: Vectors) -> str:
    """Stored beside each vector. It holds the size too, which an endpoint may change under the same name."""
    return f"{embedder.name}/{vectors.shape[-1]}"


def current_space(embedder: Embedder) -> str | None:
    """The space that the embedder works in, or None while it cannot. Free after the first call."""
    probe = embedder.embed(["."])
    return None if probe is None else space_of(embedder, probe)
