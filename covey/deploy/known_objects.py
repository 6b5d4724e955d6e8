"""Reads an objects.json that a user wrote."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from covey.core.documents import errors_in, read_json
from covey.core.errors import InputError
from covey.core.files import MB
from covey.core.geometry import IDENTITY, Box, Pose
from covey.core.goals import thing_asked
from covey.core.respelling import respelt
from covey.core.validation import refuse_if_newer
from covey.language.setting import Item, Setting

_MAX_BYTES, _MOST_OBJECTS = 8 * MB, 10_000

_Side = Annotated[float, Field(ge=0, le=50)]
_Coordinate = Annotated[float, Field(ge=-1e8, le=1e8)]  # UTM's fit
_Model = TypeVar("_Model", bound=BaseModel)
_EXAMPLE = (
    '{"format": 1, "objects": [{"label": "chair", "center": [2, 1, 0.45], '
    '"size": [0.5, 0.5, 0.9]}]}'
)


class _Object(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    label: Annotated[str, Field(pattern=r"[^\W_]", max_length=64)]
    center: tuple[float, float, float]
    size: tuple[_Side, _Side, _Side]


class _File(BaseModel):
    format: Literal[1] = 1
    objects: Annotated[list[_Object], Field(min_length=1, max_length=_MOST_OBJECTS)]


class _Described(_Object):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    center: tuple[_Coordinate, _Coordinate, _Coordinate]
    id: str | None = None
    attributes: list[str] = []
    yaw: Annotated[float, Field(ge=-7, le=7)] | None = None  # one in degrees is seldom so small

    @field_validator("attributes", mode="before")
    @classmethod
    def _as_list(cls, given: object) -> object:
        """Other mappers write "red", or {"colour": "red", "open": true}."""
        if isinstance(given, dict):
            return [key if value is True else value for key, value in given.items() if value]
        return [given] if isinstance(given, str) else given or []


class _Robot(BaseModel):
    pose: tuple[_Coordinate, _Coordinate, Annotated[float, Field(ge=-7, le=7)]]


class _Scene(BaseModel):
    format: Literal[1] = 1
    robot: _Robot | None = None
    objects: Annotated[list[_Described], Field(max_length=_MOST_OBJECTS)]


def read_objects(path: Path) -> list[tuple[str, Box]]:
    """Each object's label, in plain lower case, and its box."""
    return [(_plain(one.label), Box(one.center, one.size)) for one in _read(path, _File).objects]


def read_setting(source: Path) -> Setting:
    """From a run's folder or an objects.json. With no robot in it, the robot is at the origin."""
    path = source / "objects.json" if source.is_dir() else source
    scene = _read(path, _Scene)
    items: dict[str, Item] = {}
    given = {one.id for one in scene.objects}
    for index, one in enumerate(scene.objects):
        name = one.id or (f"o{index + 1}" if f"o{index + 1}" not in given else f"objects.{index}")
        if name in items:
            raise InputError(
                f"{path}, objects.{index}.id: {name!r} is an earlier object's too. "
                "Give each object an id of its own."
            )
        box = Box(one.center, one.size)
        items[name] = Item(
            name, _plain(one.label), box, tuple(map(_plain, one.attributes)), one.yaw
        )
    return Setting(Pose(*scene.robot.pose) if scene.robot else IDENTITY, tuple(items.values()))


def _plain(label: str) -> str:
    """As "cardboard box" is of "Cardboard_Box" and "CardboardBox"."""
    spaced = re.sub(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", label))
    return thing_asked(spaced)


def _read(path: Path, model: type[_Model]) -> _Model:
    document = read_json(path, "list of objects", _MAX_BYTES, f"Write it as {_EXAMPLE}")
    try:
        with errors_in(path):
            return model.model_validate(respelt(model, document))
    except ValidationError as error:
        refuse_if_newer(path, error)
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"])) or "the whole"
        cause = "It should be a table" if problem["type"] == "model_type" else problem["msg"]
        if key == "objects" and problem["type"] == "too_long":
            raise InputError(f"{path} has over {_MOST_OBJECTS:,} objects. List fewer.") from None
        if key == "format":
            raise InputError(f"{path}, format: It should be 1, with no quotes.") from None
        units = "radians" if key.endswith(("yaw", "pose.2")) else "metres"
        raise InputError(f"{path}, {key}: {cause}. Write it in {units}, as {_EXAMPLE}") from None
