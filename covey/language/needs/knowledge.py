"""What kinds of things are for, as `purposes.txt` says, and what is learnt from that."""

import hashlib
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np

from covey.core.arrays import Floats
from covey.core.errors import CoveyError
from covey.language.needs.forms import words_of
from covey.language.needs.learning import boundary, lens, regression, unit
from covey.models import sentences
from covey.models.catalogue import models_folder
from covey.models.sources import Source

_MAKESHIFT = "~"
_MAKESHIFT_COST = 0.13  # as a share
_LEARNING_VERSION = 1  # raise it when `_learn` changes, so that caches are made anew
_GIST_SHARE = 0.35  # of a kind's purposes taken together, beside that of the best one


def _lines(file: str) -> list[str]:
    lines = (files(__package__) / file).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


_ENTRIES = [line.split(": ") for line in _lines("purposes.txt")]
_PURPOSES = [purposes.split("; ") for _, purposes in _ENTRIES]
# Kinds are numbered by their order in the file.
KINDS = [names.split("|") for names, _ in _ENTRIES]
KIND_OF = {name: kind for kind, names in enumerate(KINDS) for name in names}

_OWNERS = np.repeat(np.arange(len(KINDS)), list(map(len, _PURPOSES)))
_STARTS = np.searchsorted(_OWNERS, np.arange(len(KINDS)))
_IS_MAKESHIFT = np.array([each.startswith(_MAKESHIFT) for kind in _PURPOSES for each in kind])
_PAIRS = [line.split(" | ") for line in _lines("remarks.txt")]
_PHRASES = {
    "names": list(KIND_OF),
    "purposes": [each.removeprefix(_MAKESHIFT) for purposes in _PURPOSES for each in purposes],
    "small_talk": _lines("small_talk.txt"),
    "needs": [need for need, _ in _PAIRS],
    "remarks": [remark for _, remark in _PAIRS],
}


def is_in_purposes(word: str, kind: int) -> bool:
    return any(word in words_of(purpose).split() for purpose in _PURPOSES[kind])


def _learn(out: Path) -> None:
    encoder = sentences.SentenceEncoder()
    names, purposes, small_talk, needs, remarks = map(encoder.embed, _PHRASES.values())
    kinds = unit(np.add.reduceat(names, np.cumsum([0, *map(len, KINDS[:-1])])))
    means = np.add.reduceat(purposes, _STARTS) / np.bincount(_OWNERS)[:, None]
    focus = lens(np.vstack([purposes - means[_OWNERS], (purposes - kinds[_OWNERS]) / 2]))
    purposes = unit(purposes @ focus)
    gists = unit(np.add.reduceat(purposes * ~_IS_MAKESHIFT[:, None], _STARTS))
    learnt = {
        "names": names,
        "lens": focus,
        "purposes": purposes,
        "gists": gists,
        "small_talk": unit(small_talk @ focus),
        "name_to_gist": regression(unit(kinds @ focus), gists),
        "neediness": boundary(needs, np.vstack([remarks, small_talk])),
    }
    for name, rows in learnt.items():
        np.save(out / f"{name}.npy", rows.astype(np.float32))


_INPUTS = repr([_LEARNING_VERSION, sentences.SOURCE.path.name, _ENTRIES, _PHRASES])
_DIGEST = hashlib.sha256(_INPUTS.encode()).hexdigest()[:12]
SOURCE = Source("the embedded purposes", models_folder() / f"purposes-{_DIGEST}", _learn)


class Knowledge:
    """`names` and `neediness` go with plain embeddings, and the rest with `focused` ones."""

    def __init__(self) -> None:
        rows = partial(_load, SOURCE.fetched())
        self.names, self._purposes, self._gists = rows("names"), rows("purposes"), rows("gists")
        self._lens, self._name_to_gist = rows("lens"), rows("name_to_gist")
        self._small_talk, self._neediness = rows("small_talk"), rows("neediness")

    def focused(self, embedding: Floats) -> Floats:
        """With less of its wording, and so more of what it is about."""
        return unit(embedding @ self._lens)

    def fits(self, need: Floats) -> Floats:
        """How well each kind serves a need, on the scale of a cosine."""
        best = np.maximum.reduceat(self._purpose_fits(need), _STARTS)
        fits: Floats = (1 - _GIST_SHARE) * best + _GIST_SHARE * (self._gists @ need)
        return fits

    def likeness(self, kind: int, need: Floats) -> Floats:
        """How nearly each kind has the purpose by which this one serves the need."""
        purpose = np.where(kind == _OWNERS, self._purpose_fits(need), -np.inf).argmax()
        return np.maximum.reduceat(self._purposes @ self._purposes[purpose], _STARTS)

    def guess_gist(self, name: Floats) -> Floats:
        """What a thing with no entry is for, going by the things that have one."""
        return unit(name + name @ self._name_to_gist)

    def idleness(self, sentence: Floats) -> float:
        """How like small talk a sentence is."""
        return float((self._small_talk @ sentence).max())

    def neediness(self, sentence: Floats) -> float:
        """About 1 for a sentence that tells of a need, and -1 for a mere remark."""
        return float(sentence @ self._neediness[:-1] + self._neediness[-1])

    def _purpose_fits(self, need: Floats) -> Floats:
        fits: Floats = (self._purposes @ need) * (1 - _MAKESHIFT_COST * _IS_MAKESHIFT)
        return fits


def _load(folder: Path, group: str) -> Floats:
    try:
        rows: Floats = np.load(folder / f"{group}.npy")
    except (OSError, ValueError, EOFError):
        raise CoveyError(f"{folder} is damaged. Delete it and run again.") from None
    return rows
