"""Runs real Perceivers over a tour, and sets what they found beside the truth."""

import hashlib
import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from covey.core.geometry import Box
from covey.core.goals import Goal
from covey.perception.jobs import GoalsRead, Job, Query, ReadGoals, Result
from covey.perception.memory import Memory
from covey.perception.perceiver import Perceiver
from covey.perception.records import decode
from covey.perception.things import Things
from covey.perception.worker import Worker
from covey.sim.naming import objects_meant
from tools.calibration.tours import ROBOTS, Tour, Truth

_Value = TypeVar("_Value")


def cached(path: Path, make: Callable[[], _Value]) -> _Value:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(pickle.dumps(make()))
        partial.replace(path)
    return pickle.loads(path.read_bytes())


class CachingWorker:
    """The real worker, asked about each picture and goal once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _worker(self) -> Worker:
        return Worker(threads=1)

    def run(self, job: Job) -> Result:
        if isinstance(job, ReadGoals):
            return GoalsRead(job.id, self.queries(job.goals))
        path = self._path(type(job).__name__, job.image.tobytes())
        return replace(cached(path, lambda: self._worker.run(job)), id=job.id)

    def queries(self, goals: Sequence[Goal]) -> tuple[Query, ...]:
        paths = {goal: self._path("Query", pickle.dumps(goal)) for goal in goals}
        if new := tuple(goal for goal in goals if not paths[goal].exists()):
            for query in self._worker.run(ReadGoals(0, new)).queries:
                cached(paths[query.goal], lambda query=query: query)
        return tuple(pickle.loads(paths[goal].read_bytes()) for goal in goals)

    def _path(self, kind: str, content: bytes) -> Path:
        return self._folder / kind / hashlib.sha256(content).hexdigest()[:20]


@dataclass(frozen=True)
class Trial:
    query: Query
    targets: list[Box]  # empty if the goal is absent
    kin: list[Box]  # the objects of its category


@dataclass(frozen=True)
class Survey:
    objects: list[Truth]
    trials: list[Trial]
    things: Things
    things_of_one_robot: Things  # what a team knows early in a search
    jobs: Counter[str]


def survey(tour: Tour, goals: dict[Goal, Truth | None], worker: CachingWorker) -> Survey:
    """Goals come after the drive, so that each thing is checked once, on its best crop."""
    team = {f"r{robot}": Perceiver(f"r{robot}", range_m=5.0) for robot in range(ROBOTS)}
    everyone, first = Memory("listener"), Memory("listener")
    counts: Counter[str] = Counter()

    def finish(author: str, jobs: list[Job]) -> None:
        while jobs:
            counts[type(jobs[0]).__name__] += 1
            jobs = jobs[1:] + team[author].accept(worker.run(jobs[0]))
        for key, payload in team[author].take_changes():
            for memory in (everyone, first) if author == "r0" else (everyone,):
                memory.store((author, key), decode(key, payload))
            for name in team.keys() - {author}:
                team[name].receive(author, key, payload)

    for robot, frame in tour.frames:
        finish(f"r{robot}", team[f"r{robot}"].see(frame))
    counts["view scores"] = counts.pop("Embed", 0)
    trials = [
        trial
        for query in worker.queries(list(goals))
        if (trial := _trial(query, goals[query.goal], tour.objects))
    ]
    for author, perceiver in team.items():
        finish(author, perceiver.want([trial.query.goal for trial in trials]))
    return Survey(tour.objects, trials, everyone.things, first.things, counts)


def _trial(query: Query, subject: Truth | None, objects: list[Truth]) -> Trial | None:
    """None for a goal that is in the house but was never in sight."""
    if query.goal.kind == "photo":
        meant = [thing for thing in objects if thing.model_id == subject.model_id]
    else:
        meant = objects_meant(query.goal.text, objects)
    kin = objects_meant(subject.category, objects) if subject else meant
    if meant and not any(thing.seen for thing in meant):
        return None
    return Trial(query, [thing.box for thing in meant], [thing.box for thing in kin])
