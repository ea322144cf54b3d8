"""Trains the classifier's network on the examples, and puts it where it ships. Run it after changing an example."""

import shutil
import sys

from changke.postgres.folders import cache_folder
from memory.text.embeddings import LocalEmbedder
from nodes.language.intents.models import SHIPPED, meaning_file

_DOWNLOAD_SECONDS = 600


def main() -> None:
    embedder = LocalEmbedder(cache_folder())
    if not embedder.wait(_DOWNLOAD_SECONDS):
        sys.exit("The embedding model could not be loaded.")
    trained = meaning_file(cache_folder() / "intents", embedder)
    if trained.parent != SHIPPED:
        shutil.rmtree(SHIPPED, ignore_errors=True)
        SHIPPED.mkdir()
        shutil.copy(trained, SHIPPED)


if __name__ == "__main__":
    main()
