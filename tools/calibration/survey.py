"""Runs real Perceivers over a tour, and sets what they found beside the truth."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Mask
from covey.core.geometry import Box
from covey.core.goals import Goal
from covey.perception.association import Extents, overlaps
from covey.perception.cameras import Cameras, record_view
from covey.perception.instances import Sighting, sight
from covey.perception.jobs import Detected, GoalsRead, Job, Query, ReadGoals, Result
from covey.perception.lifting import Surfaces
from covey.perception.matching import Evidence, gather
from covey.perception.memory import Memory
from covey.perception.perceiver import Perceiver
from covey.perception.records import decode
from covey.perception.single_frame import frame_scores
from covey.perception.things import Things
from covey.sim.furnish import furnish
from covey.sim.furniture import load_library
from covey.sim.houses import generate_house
from tools.calibration.cache import cached
from tools.calibration.goals import Trial
from tools.calibration.tours import CAMERA, ROBOTS, Tour, take_tour

FIRST_SEED = 1000

_SLACK_M = 0.15

Run = Callable[[Job], Result]


class Case(NamedTuple):
    """One goal at one stage of a search."""

    stage: str  # "early" is one robot's part of the drive, "toured" all of it, "examined" the end
    trial: Trial
    evidence: Evidence
    whole: Mask  # which suspects are a target
    placed: Mask  # and which are at least in its place, as a part of it is


class Passes(NamedTuple):
    """The single detections that outscored all before them, one of which a threshold takes."""

    trial: Trial
    scores: Floats
    placed: Mask


class Survey(NamedTuple):
    cases: list[Case]
    passes: list[Passes]
    listed: int  # objects, after the drive
    seen: int  # true ones


def load_tour(cache: Path, seed: int) -> Tour:
    def take() -> Tour:
        return take_tour(furnish(generate_house(seed), load_library().tuning_part(), seed), seed)

    return cached(cache / f"tour-{seed}", take)


class Replay:
    """A team that is shown a tour's keyframes, and shares each record at once."""

    def __init__(self, tour: Tour, run: Run) -> None:
        self.team = {f"r{robot}": Perceiver(f"r{robot}", CAMERA.range_m) for robot in range(ROBOTS)}
        self.log: list[tuple[Job, Result]] = []  # `taken_s` is the number of a job's keyframe
        self._tour = tour
        self._run = run
        self._listener, self._first = Memory("listener"), Memory("listener")

    @property
    def things(self) -> Things:
        return self._listener.things

    @property
    def things_of_one_robot(self) -> Things:
        return self._first.things

    def show(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            keyframe = self._tour.keyframes[number]
            author, frame = f"r{keyframe.robot}", replace(keyframe.frame, taken_s=float(number))
            self._finish(author, self.team[author].see(frame, force=True))

    def want(self, goals: Sequence[Goal]) -> None:
        for author, perceiver in self.team.items():
            self._finish(author, perceiver.want(goals))

    def check_each(self, goals: Sequence[Goal]) -> None:
        """Make each goal's checks now, and then none while more frames are shown."""
        for goal in goals:
            self.want([goal])
        self.want([])

    def _finish(self, author: str, jobs: list[Job]) -> None:
        while jobs := jobs + self.team[author].checks():
            job = jobs.pop(0)
            self.log.append((job, result := self._run(job)))
            self.team[author].accept(result)
        for key, payload in self.team[author].take_changes():
            for memory in (self._listener, self._first) if author == "r0" else (self._listener,):
                memory.store((author, key), decode(key, payload))
            for name in self.team.keys() - {author}:
                self.team[name].receive(author, key, payload)


def survey(tour: Tour, trials: Sequence[Trial], run: Run) -> Survey:
    """Goals come after the drive, so that most things are checked once, on their best crop."""
    goals = tuple(trial.goal for trial in trials)
    queries = {query.goal: query for query in run(ReadGoals(0, goals)).queries}

    def run_without_rereading(job: Job) -> Result:
        if isinstance(job, ReadGoals):
            return GoalsRead(job.id, tuple(queries[goal] for goal in job.goals))
        return run(job)

    replay = Replay(tour, run_without_rereading)
    driven = sum(keyframe.examines is None for keyframe in tour.keyframes)
    replay.show(range(driven))
    replay.check_each(goals)
    known = {"early": replay.things_of_one_robot, "toured": replay.things}
    replay.show(range(driven, len(tour.keyframes)))
    replay.check_each(goals)
    known["examined"] = replay.things
    cases = [
        _case(stage, things, trial, queries[trial.goal])
        for stage, things in known.items()
        for trial in trials
    ]
    sightings = _sightings(tour, replay)
    passes = [_passes(sightings, trial, queries[trial.goal]) for trial in trials]
    seen = sum(one.seen for one in tour.objects)
    return Survey(cases, passes, len(known["toured"].listed()), seen)


def on_target(low: Floats, high: Floats, targets: Sequence[Box]) -> tuple[Mask, Mask]:
    """Which boxes are one of the targets, and which are at least in the right place."""
    true_low, true_high = (
        np.reshape([getattr(box, end) for box in targets], (-1, 3)) for end in ("low", "high")
    )
    low, high = low[:, None], high[:, None]
    of_smaller, of_union = overlaps(low, high, Extents(true_low, true_high, np.empty(0)))
    centres = (low + high) / 2
    placed = ((centres > true_low - _SLACK_M) & (centres < true_high + _SLACK_M)).all(axis=-1)
    return (placed & (of_smaller > 0.5) & (of_union > 0.15)).any(axis=1), placed.any(axis=1)


def _case(stage: str, things: Things, trial: Trial, query: Query) -> Case:
    evidence = gather(things, query)
    low, high = things.extents.low[evidence.rows], things.extents.high[evidence.rows]
    return Case(stage, trial, evidence, *on_target(low, high, trial.targets))


def _sightings(tour: Tour, replay: Replay) -> list[Sighting]:
    """Those of the drive, in the order in which they were made."""
    sightings = []
    for job, result in replay.log:
        if isinstance(result, Detected) and tour.keyframes[int(job.taken_s)].examines is None:
            frame = replace(tour.keyframes[int(job.taken_s)].frame, taken_s=job.taken_s)
            camera = Cameras.of([record_view(frame, CAMERA.range_m)])
            sightings += sight(result.detections, frame, camera, Surfaces(frame, CAMERA.range_m, 0))
    return sightings


def _passes(sightings: list[Sighting], trial: Trial, query: Query) -> Passes:
    scores = frame_scores([sighting.detection for sighting in sightings], query)
    order = np.lexsort((-scores, [sighting.taken_s for sighting in sightings]))
    records = order[scores[order] == np.maximum.accumulate(scores[order])]
    low, high = (np.array([getattr(sightings[i], end) for i in records]) for end in ("low", "high"))
    return Passes(trial, scores[records], on_target(low, high, trial.targets)[1])
