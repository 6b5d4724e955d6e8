"""The body link: a TCP connection that brings sensor frames and takes velocity commands.

It is apart from the team's transport, so images never cross the radio. Each message is a msgpack
map behind its length. The robot says `Hello` and the body answers `Welcome`. Then the body sends
`Sensed` and the robot answers `Command`, until the body closes the connection. A body with a smart
camera also takes perception jobs with each command, and gives their results with later frames.
A simulator sets the radio's conditions with each frame, and reads its meters with each command.
"""

import asyncio
import struct
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Literal, Self, TypeVar

import msgpack
import numpy as np
from pydantic import Field, ValidationError

from covey.agent.config import BodyAddress, RobotConfig
from covey.agent.decision import Decision, Status, Vitals
from covey.comms.interference import Conditions, Probe, Reading
from covey.core.camera import Frame, depth_in_metres
from covey.core.errors import CoveyError, InputError
from covey.core.geometry import Pose, Twist
from covey.core.sensors import Camera, Eye, Markers, Observation, Rig
from covey.deploy.link_rig import DepthType, Lens, Message, SentFrame, SentRig, SentScan
from covey.deploy.smart_camera import Jobs, Results, pack_array, unpack_array
from covey.perception.jobs import Job, Result

_LENGTH = struct.Struct("<I")
_MAX_MESSAGE_BYTES = 64 * 2**20
_CONNECT_S = 10.0


class Hello(Message):
    version: Literal[1] = 1
    name: str


class Welcome(Message):
    """Version 1 has one camera, which the config mounts. Version 2 has a rig."""

    version: Literal[1, 2] = 1
    intrinsics: Lens | None = None
    rig: SentRig | None = None
    period_s: Annotated[float, Field(gt=0)]
    clock_waits: bool
    smart_camera: bool = False

    def rig_with(self, camera: Camera) -> Rig:
        if self.version == 1 and self.intrinsics:
            return Rig((Eye(camera, self.intrinsics),))
        if self.version == 2 and self.rig:
            return self.rig.rig()
        raise ValueError(f"{'intrinsics' if self.version == 1 else 'rig'}: Field required")


class _Report(Message):
    time_s: float
    pose: Pose
    battery: Annotated[float, Field(ge=0, le=1)] | None = None
    results: Results | None = None
    radio: Conditions | None = None


class Sensed(_Report):
    """In version 1."""

    rgb: bytes
    depth: bytes
    depth_type: DepthType

    @classmethod
    def of(cls, observation: Observation, results: Results | None = None) -> Self:
        frame = observation.frame
        return cls(
            time_s=observation.time_s,
            pose=observation.pose,
            rgb=frame.rgb.tobytes(),
            depth=frame.depth_m.astype("<f4", copy=False).tobytes(),
            depth_type="<f4",
            results=results,
        )

    def observation(self, rig: Rig) -> Observation:
        camera, lens = rig.eyes[0]
        rgb = np.frombuffer(self.rgb, np.uint8).reshape(lens.height, lens.width, 3)
        depth = np.frombuffer(self.depth, self.depth_type).reshape(lens.height, lens.width)
        world_from_camera = camera.world_from_camera(self.pose)
        frame = Frame(rgb, depth_in_metres(depth), lens, world_from_camera, self.time_s)
        return Observation(self.time_s, self.pose, (frame,), battery=self.battery)


class RigSensed(_Report):
    """In version 2."""

    frames: tuple[SentFrame, ...] = ()
    scans: tuple[SentScan, ...] = ()
    ground_m: float = 0.0
    markers: Markers | None = None

    @classmethod
    def of(
        cls,
        observation: Observation,
        rig: Rig,
        results: Results | None = None,
        radio: Conditions | None = None,
    ) -> Self:
        return cls(
            time_s=observation.time_s,
            pose=observation.pose,
            frames=tuple(SentFrame.of(frame, rig) for frame in observation.frames),
            scans=tuple(map(SentScan.of, observation.scans)),
            ground_m=observation.ground_m,
            battery=observation.battery,
            markers=observation.markers,
            results=results,
            radio=radio,
        )

    def observation(self, rig: Rig) -> Observation:
        eyes, lidars = [one.eye for one in self.frames], [one.lidar for one in self.scans]
        if not (eyes or lidars) or any(each != sorted(set(each)) for each in (eyes, lidars)):
            raise ValueError("it needs frames or scans: one from a sensor, in the rig's order")
        frames = tuple(one.frame(rig, self.time_s) for one in self.frames)
        scans = tuple(one.scan(rig, self.time_s) for one in self.scans)
        return Observation(
            self.time_s, self.pose, frames, scans, self.ground_m, self.battery, self.markers
        )


class Command(Message):
    twist: Twist
    status: Status  # for whoever stands beside the robot, like a light on its back
    jobs: Jobs | None = None
    radio: Reading | None = None
    vitals: Vitals | None = None


_Expected = TypeVar("_Expected", bound=Message)


class Link:
    """Either end of the connection."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def send(self, message: Message) -> None:
        """A closed connection shows at the next `receive`."""
        encoded = msgpack.packb(message.model_dump(), default=pack_array)
        with suppress(ConnectionError):
            self._writer.write(_LENGTH.pack(len(encoded)) + encoded)
            await self._writer.drain()

    async def receive(self, kind: type[_Expected]) -> _Expected | None:
        """None once the other end has closed. Raises ValueError if the message is malformed."""
        try:
            (length,) = _LENGTH.unpack(await self._reader.readexactly(_LENGTH.size))
            if length > _MAX_MESSAGE_BYTES:
                raise ValueError(f"a message of {length} bytes is too long")
            encoded = await self._reader.readexactly(length)
            return kind.model_validate(msgpack.unpackb(encoded, ext_hook=unpack_array))
        except (asyncio.IncompleteReadError, ConnectionError):
            return None

    def close(self) -> None:
        self._writer.close()


class _JobsOnLink:
    """Jobs wait here for the next command, and results for the next step."""

    def __init__(self) -> None:
        self.asked: list[Job] = []
        self.answered: list[Result] = []

    def start(self, jobs: Sequence[Job], now_s: float) -> None:
        self.asked += jobs

    async def results(self, now_s: float) -> list[Result]:
        results, self.answered = self.answered, []
        return results

    def stop(self) -> None:
        self.asked = []


class LinkedBody:
    def __init__(self, link: Link, welcome: Welcome, camera: Camera, probe: Probe | None) -> None:
        try:
            self.rig = welcome.rig_with(camera)
        except ValueError as error:
            raise _unreadable("a welcome", error) from None
        self.period_s = welcome.period_s
        self.clock_waits = welcome.clock_waits
        self._link = link
        self._version = welcome.version
        self._has_smart_camera = welcome.smart_camera
        self._jobs = _JobsOnLink()
        self._probe = probe
        self._conditions: Conditions | None = None

    async def observe(self) -> Observation | None:
        try:
            receive = self._link.receive
            sensed = await (receive(Sensed) if self._version == 1 else receive(RigSensed))
            self._conditions = sensed.radio if sensed else None
            if self._probe:  # once the run is over, nothing keeps the team from syncing
                self._probe.interference.impose(self._conditions or Conditions())
            if sensed and sensed.results:
                self._jobs.answered += sensed.results.listed()
            return sensed.observation(self.rig) if sensed else None
        except ValueError as error:
            raise _unreadable("a frame", error) from None
        except InputError:
            raise CoveyError(
                "The body's depth is not in the units that its depth_type says. Send metres as "
                "'<f4', or millimetres as '<u2'."
            ) from None

    async def act(self, decision: Decision) -> None:
        twist, status = decision.twist, decision.status
        asked, self._jobs.asked = self._jobs.asked, []
        jobs = Jobs.of(asked) if asked else None
        radio = self._probe.read() if self._probe and self._conditions else None
        await self._link.send(
            Command(twist=twist, status=status, jobs=jobs, radio=radio, vitals=decision.vitals)
        )

    def smart_camera(self) -> _JobsOnLink:
        if not self._has_smart_camera:
            raise CoveyError(
                "perception.device is 'body', but the body has no smart camera. Set it to 'auto' "
                "in the config, to run the models here."
            )
        return self._jobs


@asynccontextmanager
async def connect_body(
    config: RobotConfig, probe: Probe | None = None
) -> AsyncIterator[LinkedBody]:
    assert isinstance(config.body, BodyAddress)
    host, port = config.body.host, config.body.port
    try:
        async with asyncio.timeout(_CONNECT_S):
            link = await _connect(host, port)
            await link.send(Hello(name=config.name))
            welcome = await link.receive(Welcome)
    except TimeoutError:
        welcome = None
    except ValueError as error:
        raise _unreadable("a welcome", error) from None
    if welcome is None:
        raise CoveyError(
            f"No body for {config.name} answers at {host}:{port}. Start it first, or correct "
            "[body] in the config. `covey sim` starts bodies and agents together."
        )
    try:
        yield LinkedBody(link, welcome, config.camera, probe)
    finally:
        link.close()


def _unreadable(what: str, error: ValueError) -> CoveyError:
    cause = str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return CoveyError(
        f"The body sent {what} that cannot be read ({cause}). See the body link in docs/agent.md."
    )


async def _connect(host: str, port: int) -> Link:
    while True:
        with suppress(OSError):
            return Link(*await asyncio.open_connection(host, port, limit=_MAX_MESSAGE_BYTES))
        await asyncio.sleep(0.2)
