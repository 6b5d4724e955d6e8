"""The runs that are to be made, and what is kept of each: its robots' vitals, tick by tick."""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from statistics import mean
from typing import Literal

from pydantic import Field

from covey.agent.decision import Vitals
from covey.bench.provenance import code_version, hardware
from covey.bench.stored import Stored
from covey.core.safety import Safety
from covey.sim.ending import OUT_OF_TIME
from covey.sim.world import World

_log = logging.getLogger(__name__)

ABSENT = "canoe", "harp", "tractor", "saxophone"  # to ask for one has the whole building searched
_TELL_EVERY_TICKS = 100


class Part(StrEnum):
    FLATS = "flats"
    TEAMS = "teams"
    PROCESSES = "processes"
    SOAK = "soak"

    @property
    def has_processes(self) -> bool:
        return self in (Part.PROCESSES, Part.SOAK)


@dataclass(frozen=True)
class Case:
    """One run to make."""

    part: Part
    robots: int
    seed: int
    max_ticks: int
    scene: Path | None  # or a generated flat
    props: bool
    width_px: int  # of the frames
    safety: Safety

    @property
    def name(self) -> str:
        if self.part is Part.FLATS:
            return f"flat-{self.seed}-{self.width_px}px"
        return f"{self.part}-{self.robots}-{self.width_px}px"


class Tick(Stored):
    decisions_ms: tuple[float, ...] = Field(min_length=1)  # a robot each
    mapped_m2: float  # the mean over the robots
    received_kb: float  # likewise, since the start
    memory_mb: float  # the largest process, or in one process a mind's share of its growth


class Trace(Stored):
    format: Literal[1] = 1
    part: Part
    robots: int
    seed: int
    width_px: int
    floor_m2: float
    objects: int
    goals: int
    ended: str
    wall_s: float
    hardware: str
    code: str
    ticks: tuple[Tick, ...] = Field(min_length=1)

    def answers(self, case: Case) -> bool:
        """One that ran out of time must be made again if it is now given more."""
        return self.ended != OUT_OF_TIME or len(self.ticks) >= case.max_ticks


class Tracer:
    def __init__(self, case: Case, world: World) -> None:
        self._case = case
        self._world = world
        self._ticks: list[Tick] = []
        self._began_s = self._noted_s = 0.0

    def note(self, vitals: Iterable[Vitals], memory_bytes: float) -> None:
        self._noted_s = time.monotonic()
        self._began_s = self._began_s if self._ticks else self._noted_s
        self._ticks.append(tick := _tick_of(list(vitals), memory_bytes))
        if len(self._ticks) % _TELL_EVERY_TICKS == 0:
            progress = self._case.name, len(self._ticks), tick.mapped_m2
            _log.info("%s: tick %d, %.0f m² mapped", *progress)

    def trace(self, ended: str, goals: int) -> Trace:
        case, scene = self._case, self._world.scene
        return Trace(
            part=case.part,
            robots=case.robots,
            seed=case.seed,
            width_px=case.width_px,
            floor_m2=scene.plan.floor.area,
            objects=len(scene.objects),
            goals=goals,
            ended=ended,
            wall_s=self._noted_s - self._began_s,
            hardware=hardware(),
            code=code_version(),
            ticks=tuple(self._ticks),
        )


def _tick_of(vitals: Sequence[Vitals], memory_bytes: float) -> Tick:
    return Tick(
        decisions_ms=tuple(round(1000 * each.decision_s, 2) for each in vitals),
        mapped_m2=round(mean(each.mapped_m2 for each in vitals), 1),
        received_kb=round(mean(each.bytes_received for each in vitals) / 1e3, 1),
        memory_mb=round(memory_bytes / 1e6, 1),
    )
