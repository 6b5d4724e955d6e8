"""Embeds sentences with MPNet, so that those of like meaning lie close together."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from covey.core.arrays import Floats
from covey.core.errors import CoveyError
from covey.models.catalogue import TEXT_TOWER, TOKENIZER, models_folder
from covey.models.hub import download_files
from covey.models.runtime import onnx_tower
from covey.models.sources import Source

_REPOSITORY = "sentence-transformers/all-mpnet-base-v2"
_REVISION = "e8c3b32edf5434bc2275fc9bab85f82640a19130"
_FILES = ("config.json", TOKENIZER, "model.safetensors")
_DOWNLOAD_MB = 438
_DIMENSIONS = 768
_MAX_TOKENS = 128
_BATCH = 16


def _export(out: Path) -> None:
    weights = download_files(_REPOSITORY, _REVISION, _FILES, _DOWNLOAD_MB)[0].parent
    print(f"Preparing {_REPOSITORY}, once.", file=sys.stderr)
    command = [sys.executable, "-m", "covey.models.sentences_export", weights, out / TEXT_TOWER]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise CoveyError(
            f"Exporting {_REPOSITORY} failed ({cause}). It needs 3 GB of free memory and 1 GB of "
            f"free disk. If it had those, delete {weights.parents[1]} and run again."
        )
    shutil.copyfile(weights / TOKENIZER, out / TOKENIZER)


SOURCE = Source(_REPOSITORY, models_folder() / "mpnet-base-v1", _export)


class SentenceEncoder:
    """It runs on one core, and needs no torch once it has been exported."""

    def __init__(self) -> None:
        folder = SOURCE.fetched()
        self._tower = onnx_tower(folder / TEXT_TOWER, threads=1, runs_often=True)
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception as error:  # tokenizers raises nothing narrower
            raise CoveyError(
                f"The model {folder} cannot be loaded ({error}). Delete it and run again."
            ) from None
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def is_common(self, word: str) -> bool:
        """It has a token of its own."""
        return self._tokenizer.token_to_id(word) is not None

    def common_words(self) -> list[str]:
        """About the most frequent first."""
        numbers = self._tokenizer.get_vocab()
        words = (word for word in numbers if word.isascii() and word.isalpha() and len(word) > 2)
        return sorted(words, key=numbers.__getitem__)

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit row for each text. In 8 bits, a row varies a little with its company."""
        # A lone surrogate, from bytes that were not UTF-8, would stop the tokenizer.
        tokens = [self._tokenizer.encode(t.encode(errors="ignore").decode()).ids for t in texts]
        lengths = np.array([len(each) for each in tokens])
        rows = np.empty((len(texts), _DIMENSIONS), np.float32)
        for length in set(lengths):  # so that no batch needs padding
            alike = np.flatnonzero(lengths == length)
            for batch in np.split(alike, range(_BATCH, len(alike), _BATCH)):
                rows[batch] = self._tower(np.array([tokens[i] for i in batch], np.int64))[0]
        return rows
