"""The real embedding model, for the tests that need meaning."""

import os

import pytest

from changke.postgres.folders import cache_folder
from memory.text.embeddings import LocalEmbedder


@pytest.fixture(scope="session")
def embedder():
    model = LocalEmbedder(cache_folder())
    if not model.wait(600):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("the embedding model is not cached and could not be downloaded")
    return model
