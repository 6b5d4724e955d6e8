"""What kinds of things are for, as `purposes.txt` says, with every phrase embedded."""

import hashlib
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np

from covey.core.arrays import Floats
from covey.core.errors import CoveyError
from covey.models import sentences
from covey.models.catalogue import models_folder
from covey.models.sources import Source

_MAKESHIFT = "~"
_MAKESHIFT_COST = 0.06
_GIST_SHARE = 0.35  # of a kind's purposes taken together, beside that of the best one


def _lines(file: str) -> list[str]:
    lines = (files(__package__) / file).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


_ENTRIES = [line.split(": ") for line in _lines("purposes.txt")]
_PURPOSES = [purposes.split("; ") for _, purposes in _ENTRIES]
# Kinds are numbered by their order in the file.
KINDS = [names.split("|") for names, _ in _ENTRIES]
KIND_OF = {name: kind for kind, names in enumerate(KINDS) for name in names}

_PHRASES = {
    "names": list(KIND_OF),
    "purposes": [each.removeprefix(_MAKESHIFT) for purposes in _PURPOSES for each in purposes],
    "small_talk": _lines("small_talk.txt"),
}


def _embed_phrases(out: Path) -> None:
    encoder = sentences.SentenceEncoder()
    for group, phrases in _PHRASES.items():
        np.save(out / f"{group}.npy", encoder.embed(phrases))


_DIGEST = hashlib.sha256(repr([sentences.SOURCE.path.name, _PHRASES]).encode()).hexdigest()[:12]
SOURCE = Source("the embedded purposes", models_folder() / f"purposes-{_DIGEST}", _embed_phrases)


class Knowledge:
    def __init__(self) -> None:
        rows = partial(_load, SOURCE.fetched())
        self.names, self._purposes = rows("names"), rows("purposes")
        self._small_talk = rows("small_talk")
        self._starts = np.cumsum([0, *map(len, _PURPOSES[:-1])])
        makeshift = np.array([each.startswith(_MAKESHIFT) for kind in _PURPOSES for each in kind])
        self._costs = _MAKESHIFT_COST * makeshift
        gists = np.add.reduceat(self._purposes * ~makeshift[:, None], self._starts)
        self._gists = gists / np.linalg.norm(gists, axis=1, keepdims=True)

    def fits(self, need: Floats) -> Floats:
        """How well each kind serves an embedded need, on the scale of a cosine."""
        best = np.maximum.reduceat(self._purposes @ need - self._costs, self._starts)
        fits: Floats = (1 - _GIST_SHARE) * best + _GIST_SHARE * (self._gists @ need)
        return fits

    def idleness(self, sentence: Floats) -> float:
        """How like small talk an embedded sentence is."""
        return float((self._small_talk @ sentence).max())


def _load(folder: Path, group: str) -> Floats:
    try:
        rows: Floats = np.load(folder / f"{group}.npy")
    except (OSError, ValueError, EOFError):
        raise CoveyError(f"{folder} is damaged. Delete it and run again.") from None
    return rows
