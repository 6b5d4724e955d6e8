"""The numbers that `tools/fit_modelled.py` fits to the real models, and the file that holds them.

Embeddings are in reduced spaces. A box's "reading" is its reduced detector embedding followed by
the log of its gain and its bias, both times `SCALAR_WEIGHT`. Every rate is linear in a glimpse's
`conditions`.
"""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from numpy.typing import NDArray

from covey.core.arrays import Floats, Ints

FORMAT = 1
SHIPPED = Path(__file__).with_name("table.npz")
SCALAR_WEIGHT = 0.1  # makes the gain and the bias vary about as much as a leading dimension
_SKEW = 0.5  # the sigma of a log-normal
_SKEWED_SPREAD = math.sqrt(math.expm1(_SKEW**2))

Strings = NDArray[np.str_]


class Noise(NamedTuple):
    """Gaussian, with a few strong directions and a floor in all, plus more along a thing's axes.

    That part is lopsided: a look is seldom far better than usual, but may be far more like another
    thing.
    """

    directions: Floats
    floor: Floats
    along: Floats

    @property
    def draws(self) -> int:
        return len(self.directions) + len(self.floor) + len(self.along)

    def of(self, normals: Floats, axes: Floats) -> Floats:
        rank, own = len(self.directions), len(self.along)
        common = normals[:rank] @ self.directions + normals[rank:-own] * self.floor
        skewed = [math.expm1(_SKEW * each - _SKEW**2 / 2) for each in normals[-own:].tolist()]
        skewed[:2] = [-each for each in skewed[:2]]  # these two axes lead toward the thing itself
        lopsided = [each / _SKEWED_SPREAD for each in skewed]
        return np.asarray(common + (self.along * lopsided) @ axes)


class Response(NamedTuple):
    """An embedding is base + strength * the thing's signal + scale * noise."""

    base: Floats
    strength: Floats
    log_scale: Floats
    roughness: float  # the spread of the log scale from one look to another
    noise: Noise
    persistence: Floats  # shares of the noise's variance, in the order of `dice.Occasion`
    coupling: float  # how far a crop's embedding follows the detector's reading of the same box
    rest_by_model: float = 0.0  # of what the reduction leaves out, the share that a model fixes

    def expected(self, conditions: Floats, axes: Floats) -> Floats:
        return np.asarray(conditions @ self.base + conditions @ self.strength * axes[0])

    def error(self, conditions: Floats, axes: Floats, normals: Floats) -> Floats:
        """It takes one more normal than its noise does."""
        log_scale = conditions @ self.log_scale + self.roughness * (normals[-1] - self.roughness)
        return np.asarray(math.exp(log_scale) * self.noise.of(normals[:-1], axes))


def axes_of(signals: Floats, look_alikes: Floats) -> Floats:
    """A thing's signal, and then the ways toward the things that it is most easily taken for."""
    around = np.concatenate([signals[..., None, :], look_alikes], axis=-2)
    toward = around - around.mean(axis=-2, keepdims=True)
    return np.concatenate([signals[..., None, :], toward], axis=-2)


class Rate(NamedTuple):
    """A logit or a logarithm: weights for the conditions, and an offset for each model."""

    weights: Floats
    offsets: Floats
    doubts: Floats  # the standard deviation of each offset


class Furniture(NamedTuple):
    """A row for each furniture model, and a last for things of no known category."""

    ids: Strings
    categories: Strings
    signals: Floats  # the detector's and then the checker's
    novelty: Floats  # likewise: 1 for a model that was never surveyed, and near 0 for a known one
    surprise: Noise  # how far a new model is from its predicted signals
    look_alikes: Ints  # for each, the nearest models of other categories
    donors: Ints  # the model whose parts each has


class Parts(NamedTuple):
    """A sample of the real boxes that were on an object and not around it, or were repeats."""

    hosts: Ints
    places: Floats  # in the host's `frame_of`
    sizes_m: Floats
    views: Floats  # the log of the host's size on the image, and its bearing
    readings: Floats  # less `host_share` of the host's signal
    host_share: float
    rate: Rate


class Clutter(NamedTuple):
    """A sample of the real boxes on walls, floors, doors and windows."""

    heights_m: Floats
    sizes_m: Floats
    readings: Floats
    rate: float  # offered for each metre of wall in view


class Photos(NamedTuple):
    base: Floats  # the detector's and then the checker's
    qualities: Floats  # a row for each real photo: both models' strengths, then both scales
    surroundings: Floats  # (photos, things): score or 0, which neighbour it is most like, how much


class Texts(NamedTuple):
    phrases: Strings
    detector: Floats
    checker: Floats


class Table(NamedTuple):
    format: int
    texts: Texts
    kept: Floats  # the length that a picture's embedding keeps when it is reduced, by each model
    furniture: Furniture
    found: Rate  # the logit that an object gets a box around it
    found_persistence: Floats
    jitters: Floats  # real boxes' size in pixels, in order, and errors as shares of their sides
    detector: Response
    parts: Parts
    clutter: Clutter
    checker_from_detector: Floats
    crop: Response
    stray_crop: Response  # of a part or of clutter
    vista: Response  # of a whole view
    photos: Photos


def save_table(table: Table, path: Path) -> None:
    np.savez_compressed(path, allow_pickle=False, **dict(_flattened(table, "")))


def read_table(path: Path) -> Table:
    with np.load(path) as arrays:
        table: Table = _rebuilt(Table, "", arrays)
    return table


@cache
def shipped_table() -> Table:
    return read_table(SHIPPED)


def _flattened(value: Any, name: str) -> Iterator[tuple[str, NDArray[Any]]]:
    if isinstance(value, tuple):
        for field, part in zip(get_type_hints(type(value)), value, strict=True):
            yield from _flattened(part, f"{name}/{field}".lstrip("/"))
    else:
        array = np.asarray(value)
        yield name, array.astype(np.float16) if array.dtype.kind == "f" else array


def _rebuilt(kind: Any, name: str, arrays: Mapping[str, NDArray[Any]]) -> Any:
    if name not in arrays:
        fields = get_type_hints(kind).items()
        return kind(*(_rebuilt(of, f"{name}/{field}".lstrip("/"), arrays) for field, of in fields))
    array = arrays[name]
    if array.ndim == 0:
        return array.item()
    return array.astype(float) if array.dtype.kind == "f" else array
