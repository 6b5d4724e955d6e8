"""Runs real Perceivers over a tour."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from covey.core.goals import Goal
from covey.models.networks import Networks
from covey.perception.jobs import Job, Result
from covey.perception.memory import Memory
from covey.perception.perceiver import Perceiver
from covey.perception.records import decode
from covey.perception.things import Things
from covey.perception.worker import run_job
from covey.sim.furnish import furnish
from covey.sim.furniture import load_library
from covey.sim.houses import generate_house
from tools.calibration.cache import cached
from tools.calibration.tours import CAMERA, ROBOTS, Tour, take_tour

FIRST_SEED = 1000


def load_tour(cache: Path, seed: int) -> Tour:
    def take() -> Tour:
        return take_tour(furnish(generate_house(seed), load_library().tuning_part(), seed), seed)

    return cached(cache / f"tour-{seed}", take)


class Replay:
    """A team that is shown a tour's keyframes, and shares each record at once."""

    def __init__(self, tour: Tour, networks: Networks) -> None:
        self.team = {f"r{robot}": Perceiver(f"r{robot}", CAMERA.range_m) for robot in range(ROBOTS)}
        self.log: list[tuple[Job, Result]] = []  # `taken_s` is the number of a job's keyframe
        self._tour = tour
        self._networks = networks
        self._listener = Memory("listener")

    @property
    def things(self) -> Things:
        return self._listener.things

    def show(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            keyframe = self._tour.keyframes[number]
            author, frame = f"r{keyframe.robot}", replace(keyframe.frame, taken_s=float(number))
            self._finish(author, self.team[author].see(frame, force=True))

    def want(self, goals: Sequence[Goal]) -> None:
        for author, perceiver in self.team.items():
            self._finish(author, perceiver.want(goals))

    def _finish(self, author: str, jobs: list[Job]) -> None:
        while jobs:
            self.log.append((jobs[0], result := run_job(jobs[0], self._networks)))
            jobs = jobs[1:] + self.team[author].accept(result)
        for key, payload in self.team[author].take_changes():
            self._listener.store((author, key), decode(key, payload))
            for name in self.team.keys() - {author}:
                self.team[name].receive(author, key, payload)
