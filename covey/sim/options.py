"""What a simulated run is asked to do."""

from pathlib import Path
from typing import Literal

from covey.core.robot import Settings
from covey.core.vlm import Vlm
from covey.sim.builds import Build


class LaunchOptions(Settings):
    """It is saved in the run's folder as the effective config."""

    format: Literal[1] = 1
    seed: int
    transport: Literal["zenoh", "mqtt"]
    budget_bytes_per_s: float
    secure: bool
    faults: tuple[str, ...]
    max_ticks: int | None
    realtime: bool = False
    stay: bool = False  # the run goes on when the team has finished


class SimOptions(LaunchOptions):
    scene: Path | None
    up: Literal["y", "z"] | None = None
    goals: tuple[str, ...]
    missions: tuple[str, ...] = ()  # sentences or files
    events: tuple[str, ...] = ()
    draws_goals: bool = True  # if none is given
    strategy: str
    perception: str
    unknown_starts: bool
    props: bool
    view: bool = False
    port: int | None = None  # of the page
    profiles: tuple[str, ...] = ()  # of a rehearsal over ROS 2
    people: int = 0
    vlm: Vlm | None = None
    robots: tuple[Build, ...]

    @property
    def has_operator(self) -> bool:
        return self.stay or self.view
