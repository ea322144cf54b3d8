"""A script that downloads multilingual MiniLM and converts it to CTranslate2 int8, in the folder given."""

import json
import os
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from ctranslate2.specs.common_spec import EmbeddingsMerge
from filelock import FileLock
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOKENIZER = "sentencepiece.bpe.model"


def install(folder: Path) -> None:
    """The folder appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if folder.exists():
            return
        work = Path(f"{folder}.partial")
        shutil.rmtree(work, ignore_errors=True)
        converted = work / "converted"
        converted.mkdir(parents=True)
        for name in ("config.json", TOKENIZER, "model.safetensors"):
            hf_hub_download(REPOSITORY, name, local_dir=work)
        _convert(work, converted)
        (work / TOKENIZER).rename(converted / TOKENIZER)
        for file in converted.iterdir():
            with file.open("r+b") as written:
                os.fsync(written)
        converted.rename(folder)
        shutil.rmtree(work)


def _convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    weights = load_file(source / "model.safetensors")

    def fill_linear(spec: Any, *names: str) -> None:
        spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        spec.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    def fill_norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    encoder.embeddings[1].weight = weights["embeddings.token_type_embeddings.weight"]
    encoder.position_encodings.encodings = weights["embeddings.position_embeddings.weight"]
    fill_norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        at = f"encoder.layer.{number}"
        attention = layer.self_attention
        fill_linear(attention.linear[0], *(f"{at}.attention.self.{part}" for part in ("query", "key", "value")))
        fill_linear(attention.linear[1], f"{at}.attention.output.dense")
        fill_norm(attention.layer_norm, f"{at}.attention.output")
        fill_linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        fill_linear(layer.ffn.linear_1, f"{at}.output.dense")
        fill_norm(layer.ffn.layer_norm, f"{at}.output")

    model = specs.TransformerEncoderModelSpec(encoder)
    # The encoder is given token ids, so its own vocabulary only has to be the right size.
    model.register_vocabulary([str(number) for number in range(config["vocab_size"])])
    model.config.unk_token = "3"
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    model.validate()
    model.optimize(quantization="int8")
    model.save(str(target))


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    try:
        install(Path(sys.argv[1]))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())}")
