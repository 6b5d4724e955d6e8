"""What robots tell each other of the things and places that they have seen.

A payload is one msgpack map, or nil for a key that is withdrawn. Keys are `object/N`, `view/N`
and `gone/N`.
"""

import math
import re
from functools import cached_property
from typing import Annotated, Self

import msgpack
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy.spatial.transform import Rotation

from covey.core.arrays import Floats
from covey.core.geometry import Box, Pose
from covey.models.catalogue import CHECKER, DETECTOR, MODELS, Model

DEPTH_CELLS = (24, 32)  # rows, columns
DEPTH_STEP_M = 0.06
MAX_LABEL_CHARS = 64
SURFACE_POINTS = 16

_SURFACE_STEP_M = 0.001
_SURFACE_BYTES = SURFACE_POINTS * 3 * 2
_MAX_PAYLOAD_BYTES = 16_384
_KEY = re.compile(r"(object|view|gone)/[0-9]{1,12}")

_Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]
_Length = Annotated[float, Field(ge=0, le=1e3)]
_Share = Annotated[float, Field(ge=0, le=1)]
_Amount = Annotated[float, Field(ge=0, le=1e6)]
_Logit = Annotated[float, Field(ge=-1e3, le=1e3)]
_Focal = Annotated[float, Field(ge=0.01, le=100)]
_Epoch = Annotated[int, Field(ge=0, lt=2**62)]
_Surface = Annotated[bytes, Field(min_length=_SURFACE_BYTES, max_length=_SURFACE_BYTES)]
_Centre = Annotated[float, Field(ge=-10, le=10)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)

    # int8 directions, by model. Those of different models are never compared.
    embeddings: Annotated[dict[str, bytes], Field(max_length=8)]

    @model_validator(mode="after")
    def _embeddings_fit_their_models(self) -> Self:
        for model in MODELS:
            packed = self.embeddings.get(model.name)
            if packed is not None and (len(packed) != model.dimensions or not any(packed)):
                raise ValueError(f"not an embedding of {model.name}")
        return self

    def embedding(self, model: Model) -> Floats:
        """The unit embedding by `model`, or zeros if it has not seen this."""
        if model.name not in self.embeddings:
            return np.zeros(model.dimensions, np.float32)
        return _unpacked(self.embeddings[model.name])

    @cached_property
    def checker(self) -> Floats:
        return self.embedding(CHECKER)


class InstanceRecord(_Record):
    """All that one robot has seen of one object.

    Its mean logit for any word is `gain * (embedding @ word) + bias`.
    """

    center: tuple[_Coordinate, _Coordinate, _Coordinate]
    size: tuple[_Length, _Length, _Length]
    seen_from: tuple[_Coordinate, _Coordinate]
    label: Annotated[str, Field(min_length=1, max_length=MAX_LABEL_CHARS)]
    gain: _Logit
    bias: _Logit
    score: _Share  # the detector's mean score when it saw the object
    hits: _Amount  # the summed quality of the views that detected it
    misses: _Amount  # and of those that should have
    check_quality: _Share  # of the best crop that the checker saw
    # Points of it, in int16 millimetres from its centre. Earlier versions give none.
    surface: _Surface | None = None

    def surface_offsets_m(self) -> Floats:
        steps = np.frombuffer(self.surface or b"", "<i2").reshape(-1, 3)
        return steps.astype(np.float64) * _SURFACE_STEP_M

    def by_detector(self) -> tuple[str, Floats]:
        """Which detector saw it, and its embedding. One of an unknown size has neither."""
        for name, packed in self.embeddings.items():
            if name != CHECKER.name and len(packed) == DETECTOR.dimensions and any(packed):
                return name, _unpacked(packed)
        return "", np.zeros(DETECTOR.dimensions, np.float32)

    def moved(self, new_from_old: Pose) -> Self:
        box = Box(self.center, self.size).moved(new_from_old)
        seen_from = new_from_old.place(self.seen_from)
        turned_m = self.surface_offsets_m() @ new_from_old.matrix()[:3, :3].T
        place = {"center": box.center, "size": box.size, "seen_from": seen_from}
        return self.model_copy(update=place | {"surface": pack_surface(turned_m) or None})


class ViewRecord(_Record):
    """Where a keyframe looked, and how far it saw."""

    position: tuple[_Coordinate, _Coordinate, _Coordinate]
    rotation_vector: tuple[_Centre, _Centre, _Centre]  # world from camera
    lens: tuple[_Focal, _Focal, _Centre, _Centre]  # fx, fy, cx, cy as shares of the image
    depth: Annotated[bytes, Field(min_length=768, max_length=768)]  # each cell's farthest reading
    epoch: _Epoch = 0  # the highest that its author knew of

    def moved(self, new_from_old: Pose) -> Self:
        x, y, z = self.position
        turned = Rotation.from_rotvec([(0, 0, new_from_old.yaw), self.rotation_vector])
        position = (*new_from_old.place((x, y)), z)
        rotation_vector = tuple((turned[0] * turned[1]).as_rotvec().tolist())
        return self.model_copy(update={"position": position, "rotation_vector": rotation_vector})


class GoneRecord(BaseModel):
    """An instance whose place was then seen empty.

    For all but people and pets, it begins an epoch: one more than the highest that its author knew
    of. That tells, with no clock, which views were taken since, and so could show the new place.
    """

    model_config = ConfigDict(frozen=True, strict=True)

    author: Annotated[str, Field(max_length=128)]
    key: Annotated[str, Field(pattern=r"^object/[0-9]{1,12}$")]
    epoch: _Epoch = 0

    def moved(self, new_from_old: Pose) -> Self:
        return self


Record = InstanceRecord | ViewRecord | GoneRecord
_KINDS: dict[str, type[Record]] = {"object": InstanceRecord, "view": ViewRecord, "gone": GoneRecord}


def unit(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return vectors / np.maximum(lengths, 1e-9)


def pack_embedding(embedding: Floats) -> bytes:
    return bytes(np.rint(embedding * (127 / np.abs(embedding).max())).astype(np.int8).tobytes())


def pack_surface(offsets_m: Floats) -> bytes:
    steps = np.rint(offsets_m / _SURFACE_STEP_M).clip(-32_767, 32_767)
    return bytes(steps.astype("<i2").tobytes())


def _unpacked(packed: bytes) -> Floats:
    direction = np.frombuffer(packed, np.int8).astype(np.float32)
    return direction / math.sqrt(direction @ direction)


def encode(record: Record | None) -> bytes:
    return bytes(msgpack.packb(record and record.model_dump()))


def decode(key: str, payload: bytes) -> Record | None:
    """The record in a teammate's payload. Raises ValueError if anything about it is wrong."""
    if not isinstance(key, str) or not _KEY.fullmatch(key):
        raise ValueError(f"{key!r:.40} is not the key of an object or a view")
    if not isinstance(payload, bytes) or len(payload) > _MAX_PAYLOAD_BYTES:
        raise ValueError(f"the payload of {key} is too long, or is not bytes")
    try:
        fields = msgpack.unpackb(payload, use_list=False)
    except (TypeError, ValueError, msgpack.UnpackException) as error:
        raise ValueError(f"the payload of {key} is not msgpack: {error}") from None
    if fields is None:
        return None
    return _KINDS[key.partition("/")[0]].model_validate(fields)
