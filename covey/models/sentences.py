"""Embeds sentences with MiniLM, so that those of like meaning lie close together."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from covey.core.arrays import Floats
from covey.core.errors import CoveyError
from covey.models.runtime import onnx_tower
from covey.models.sources import pinned

# The ONNX export of sentence-transformers/all-MiniLM-L6-v2, which spares the import of torch.
SOURCE = pinned(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    ("tokenizer.json", "onnx/model.onnx"),
    download_mb=91,
)
_DIMENSIONS = 384
_MAX_TOKENS = 128
_BATCH = 64


class SentenceEncoder:
    def __init__(self, threads: int = 1) -> None:
        folder = SOURCE.fetched()
        self._tower = onnx_tower(folder / "model.onnx", threads, runs_often=True)
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # tokenizers raises nothing narrower
            raise CoveyError(
                f"The model {folder} cannot be loaded ({error}). Delete it and run again."
            ) from None
        self._tokenizer.enable_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit row for each text."""
        rows = np.empty((len(texts), _DIMENSIONS), np.float32)
        by_length = np.argsort([len(text) for text in texts])  # so that a batch has little padding
        for start in range(0, len(texts), _BATCH):
            batch = by_length[start : start + _BATCH]
            rows[batch] = self._embed_batch([texts[index] for index in batch])
        return rows

    def _embed_batch(self, texts: list[str]) -> Floats:
        # A lone surrogate, from bytes that were not UTF-8, would stop the tokenizer.
        encoded = self._tokenizer.encode_batch([t.encode(errors="ignore").decode() for t in texts])
        tokens = np.array([each.ids for each in encoded], np.int64)
        mask = np.array([each.attention_mask for each in encoded], np.int64)
        states = self._tower(tokens, mask, np.zeros_like(tokens))[0]
        pooled: Floats = (states * mask[..., None]).sum(axis=1)
        pooled /= np.linalg.norm(pooled, axis=1, keepdims=True)
        return pooled
