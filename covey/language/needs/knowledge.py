"""What kinds of things are for, as `purposes.txt` says, with every phrase embedded."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files

import numpy as np

from covey.core.arrays import Floats
from covey.core.files import building
from covey.models.catalogue import models_folder
from covey.models.sentences import SOURCE, SentenceEncoder

_MAKESHIFT = "~"
_MAKESHIFT_COST = 0.06
_GIST_SHARE = 0.33  # of a kind's purposes taken together, beside that of the best one


def _lines(file: str) -> list[str]:
    lines = (files(__package__) / file).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


class Knowledge:
    """Kinds are numbered by their order in the file."""

    def __init__(self, encoder: SentenceEncoder) -> None:
        entries = [line.split(": ") for line in _lines("purposes.txt")]
        names = [each.split("|") for each, _ in entries]
        purposes = [each.split("; ") for _, each in entries]
        self.titles = [each[0] for each in names]
        self.kind_of = {name: kind for kind, each in enumerate(names) for name in each}
        stated = [purpose for each in purposes for purpose in each]
        self._starts = np.cumsum([0, *map(len, purposes[:-1])])
        makeshift = np.array([purpose.startswith(_MAKESHIFT) for purpose in stated])
        self._costs = _MAKESHIFT_COST * makeshift
        self.names, self._purposes, self._small_talk = _embed_once(
            encoder,
            list(self.kind_of),
            [purpose.removeprefix(_MAKESHIFT) for purpose in stated],
            _lines("small_talk.txt"),
        )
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


def _embed_once(encoder: SentenceEncoder, *groups: Sequence[str]) -> list[Floats]:
    """It takes seconds, so the rows are kept on disk where that is possible."""
    texts = [text for group in groups for text in group]
    digest = hashlib.sha256(repr([SOURCE.path.name, texts]).encode()).hexdigest()[:12]
    kept = models_folder() / f"purposes-{digest}" / "rows.npy"
    try:
        rows = np.load(kept)
    except (OSError, ValueError, EOFError):
        rows = encoder.embed(texts)
        with suppress(OSError), building(kept.parent) as scratch:
            np.save(scratch / kept.name if scratch else kept, rows)
    return np.split(rows, np.cumsum([len(group) for group in groups[:-1]]))
