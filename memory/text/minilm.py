"""Running multilingual MiniLM on CTranslate2."""

import atexit
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from memory.errors import Unavailable
from memory.text.embeddings import Vectors
from memory.text.normalize import clean

# Two at once, so that a reply need not wait behind background indexing.
_LANES = 2
_BATCH_TOKENS = 384
_TEXT_TOKENS = 126
_TEXT_CHARACTERS = 1500
_START, _END, _UNKNOWN = 0, 2, 3


class MiniLM:
    def __init__(self, folder: Path, mirror: str | None = None) -> None:
        self._lanes = threading.Semaphore(_LANES)
        self._exiting = False
        atexit.register(self._drain)
        if not folder.exists():
            _install(folder, mirror)
        with self._lanes:
            if self._exiting:
                raise SystemExit
            from ctranslate2 import Encoder
            from sentencepiece import SentencePieceProcessor

            self._tokenizer = SentencePieceProcessor(model_file=str(folder / "sentencepiece.bpe.model"))
            self._encoder = Encoder(str(folder), compute_type="int8", inter_threads=_LANES, intra_threads=1)

    def encode(self, texts: list[str]) -> Vectors | None:
        """The mean of each text's token vectors; None once the process is exiting."""
        pooled: dict[int, Vectors] = {}
        with self._lanes:
            if self._exiting:
                return None
            tokens = [self._tokens(text) for text in texts]
        for batch in _batches([len(ids) for ids in tokens]):
            with self._lanes:
                if self._exiting:
                    return None
                output = self._encoder.forward_batch([tokens[row] for row in batch])
            for row, states in zip(batch, np.asarray(output.last_hidden_state), strict=True):
                pooled[row] = states[: len(tokens[row])].mean(axis=0)
        return np.stack([pooled[row] for row in range(len(texts))])

    def _tokens(self, text: str) -> list[int]:
        """The model's ids are SentencePiece's plus one. Its tokenizer.json gives the same, in six times the memory."""
        pieces = self._tokenizer.encode(clean(text[:_TEXT_CHARACTERS]))[:_TEXT_TOKENS]
        return [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]

    def _drain(self) -> None:
        """Python aborts if it exits while a daemon thread is in native code, so let such calls end first."""
        self._exiting = True
        for _ in range(_LANES):
            self._lanes.acquire()
        self._lanes.release(_LANES)


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """Rows of like length together, so that little of a batch is padding."""
    batch: list[int] = []
    for row in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[row] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(row)
    yield batch


def _install(folder: Path, mirror: str | None) -> None:
    """Converting takes over a gigabyte, which only a process of its own gives back."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("minilm_install.py")), str(folder)]
    env = os.environ | ({"HF_ENDPOINT": mirror.rstrip("/")} if mirror else {})
    # The child stops when its input closes, so it never outlives this process.
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
        env=env,
    ) as child:
        assert child.stderr is not None
        complaints = child.stderr.read().decode(errors="replace").strip().splitlines()
        if child.wait() != 0:
            raise Unavailable(complaints[-1] if complaints else "the download was stopped")
