"""ROBOT.toml: everything that one robot is told."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import tomli_w
from pydantic import (
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    model_validator,
)

from covey.coordination.tactics import Tactics
from covey.core.documents import read_toml, spelt_as
from covey.core.files import write_bytes
from covey.core.geometry import Pose
from covey.core.names import NAME_PATTERN
from covey.core.paths import beside
from covey.core.robot import Chassis, Settings
from covey.core.safety import ON_HARDWARE, Safety
from covey.core.sensors import Camera
from covey.core.text import decoded
from covey.core.validation import checked
from covey.core.vlm import Vlm

_FARTHEST_M = 1e7
_MOST_GOALS = 100

Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
_AnyCase = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
_Settings = TypeVar("_Settings", bound=Settings)


def checked_pose(numbers: object) -> Pose:
    """A pose as a person gave it. Raises ValueError, with the remedy."""
    match numbers:
        case [int() | float() as x, int() | float() as y, int() | float() as yaw] if math.hypot(
            x, y
        ) < _FARTHEST_M and not math.isnan(yaw):
            if abs(yaw) > math.tau:
                raise ValueError(f"A yaw of {yaw:g} is over a whole turn. Give it in radians")
            return Pose(x, y, yaw)
    raise ValueError("Give three numbers, X,Y,YAW, in metres and radians")


_GivenPose = Annotated[tuple[float, float, float], BeforeValidator(checked_pose)]


class BodyAddress(Settings):
    """Where sensor frames come from, and where velocity commands go."""

    kind: Literal["link"] = "link"
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=1, le=65535)]


class Hardware(Settings):
    """A real robot. Its other keys are checked by that kind of body."""

    model_config = ConfigDict(extra="allow")

    kind: _AnyCase


def _kind_of(body: object) -> str:
    kind = body.get("kind", "link") if isinstance(body, dict) else getattr(body, "kind", "link")
    return "link" if kind == "link" else "hardware"


_Body = Annotated[
    Annotated[BodyAddress, Tag("link")] | Annotated[Hardware, Tag("hardware")],
    Discriminator(_kind_of),
]


class Team(Settings):
    name: Name = "covey"
    mission: Name = "default"
    builds_on: tuple[Name, ...] = ()  # earlier missions, whose maps and objects it starts with
    transport: Literal["zenoh", "mqtt"] = "zenoh"
    listen: tuple[str, ...] = ()  # Zenoh endpoints, such as "tcp/127.0.0.1:7447"
    connect: tuple[str, ...] = ()
    multicast: Annotated[bool, Field(strict=True)] = False  # Zenoh finds teammates by itself
    broker: str | None = None  # MQTT's, such as "127.0.0.1:1883"
    keys: str | None = None  # a folder made by `covey keys`
    insecure: Annotated[bool, Field(strict=True)] = False  # may leave loopback without keys
    budget_bytes_per_s: Annotated[float, Field(strict=True, ge=2000, le=1e9)] = 200_000


class Perception(Settings):
    detector: Annotated[str, Field(min_length=1)] = "owlvit"  # see docs/detectors.md
    calibration: str | None = None  # a file made by `covey calibrate`
    device: Literal["auto", "cpu", "cuda", "mps", "body"] = "auto"  # "body" is a smart camera
    threads: Annotated[int, Field(ge=1, le=256)] = 2

    def found_from(self, config_path: Path) -> Self:
        """With the files that it names as absolute paths."""
        from covey.models.detectors import NAMES  # here, so that `covey stop` is quick

        weights, named = beside(config_path, self.detector).absolute(), self.detector
        found = {"detector": spelt_as(named, NAMES)}
        is_there = weights.exists() if "/" in named or "\\" in named else weights.is_file()
        if is_there or named.startswith((".", "~")):
            found["detector"] = str(weights)
        if self.calibration:
            found["calibration"] = str(beside(config_path, self.calibration).absolute())
        return self.model_copy(update=found)


class Record(Settings):
    folder: str = "recordings"  # each run makes a folder in it
    max_mb: Annotated[float, Field(strict=True, ge=1)] = 2000  # of all this robot's runs there
    rate_hz: Annotated[float, Field(strict=True, gt=0, le=60)] = 2  # of each sensor


class GoalEntry(Settings):
    find: str  # words, or the path of a photo, a recording or a mission file
    id: Name | None = None
    kind: Literal["category", "description"] | None = None  # the detector gets the words unread
    category: Annotated[str, Field(min_length=1, max_length=128)] | None = None
    command: str | None = None  # as JSON, if the words have been understood elsewhere
    plan: str | None = None  # likewise, for a mission


class ArenaTask(Settings):
    """The robot is one of the learned team, and does not search: see docs/arena.md."""

    task: Literal["rooms", "flags", "stolen-flag"]
    sentence: Annotated[str, Field(min_length=1)]
    embedding: tuple[float, ...] | None = None  # of the sentence, if it has been read elsewhere
    policy: str | None = None  # weights of one's own
    tracker: str | None = None

    def found_from(self, config_path: Path) -> Self:
        """With the files that it names as absolute paths."""
        named = {"policy": self.policy, "tracker": self.tracker}.items()
        found = {key: str(beside(config_path, file).absolute()) for key, file in named if file}
        return self.model_copy(update=found)


class RobotConfig(Settings):
    format: Literal[1] = 1
    name: Name
    frame: Name | None = None  # robots that name the same one vouch for a shared origin
    start_pose: _GivenPose | None = None  # where in that frame it is put down
    strategy: _AnyCase = "covey"
    state: str | None = None  # the folder for its records, by default its name
    body: _Body
    team: Team = Team()
    chassis: Chassis = Chassis()
    camera: Camera = Camera()
    perception: Perception = Perception()
    safety: Safety = Safety()
    search: Tactics = Tactics()
    vlm: Vlm | None = None
    arena: ArenaTask | None = None
    record: Record | None = None
    goals: Annotated[tuple[GoalEntry, ...], Field(max_length=_MOST_GOALS)] = ()

    @model_validator(mode="before")
    @classmethod
    def _wary_on_hardware(cls, table: Any) -> Any:
        safety = table.get("safety", {})
        if isinstance(safety, dict) and _kind_of(table.get("body")) == "hardware":
            return table | {"safety": ON_HARDWARE | safety}
        return table


def save_settings(settings: Settings, path: Path) -> None:
    text = tomli_w.dumps(settings.model_dump(mode="json", exclude_none=True))
    write_bytes(path, decoded(text).encode())


def read_settings(path: Path, kind: type[_Settings]) -> _Settings:
    return checked(kind, read_toml(path, "config"), path)
