"""One robot's perception: frames and results in, jobs and records out. It does no I/O."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from weakref import WeakSet

import numpy as np

from covey.core.arrays import Floats
from covey.core.camera import Frame
from covey.core.geometry import IDENTITY, Box, Pose
from covey.core.goals import Goal, decode_jpeg
from covey.models.catalogue import CHECKER
from covey.models.vocabulary import ROOM_SHARES
from covey.perception import keyframes, movers, promise, records
from covey.perception.association import best_fit
from covey.perception.cameras import Cameras, record_view
from covey.perception.candidates import Candidate, Lead, Ranking, Rankings
from covey.perception.identity import is_one_object
from covey.perception.instances import Instance, Instances, sight
from covey.perception.jobs import (
    Detect,
    Detected,
    Embed,
    Embedded,
    GoalsRead,
    Job,
    Query,
    ReadGoals,
    Result,
)
from covey.perception.lifting import Ground, Surfaces
from covey.perception.losses import Loss, Losses, Missing
from covey.perception.memory import Memory
from covey.perception.records import ViewRecord
from covey.perception.rooms import Clues
from covey.perception.single_frame import SingleFrameCheck
from covey.perception.things import KnownObject, Roll

__all__ = ["Candidate", "KnownObject", "Loss", "Perceiver"]

# Bounded apart, so that neither starves the other on a slow computer.
_MAX_KEYFRAMES_IN_FLIGHT = 2
_MAX_CHECKS_IN_FLIGHT = 2
_SAME_BOX_IOU = 0.3
_OPEN_CASE = 0.08, 0.85
_MAX_CHECKS = 3
_ABOUT_AS_GOOD, _MUCH_BETTER = 0.8, 1.3  # times the quality of the best crop that was checked


class Perceiver:
    """`author` names this robot's records, and must differ from every name given to `receive`.

    With `single_frame`, candidates come from the published methods' check instead of covey's.
    """

    def __init__(
        self,
        author: str,
        range_m: float,
        floor_z: float | None = 0.0,
        single_frame: bool = False,
        job_ids: Iterator[int] | None = None,
    ) -> None:
        self._author = author
        self._range_m = range_m
        self._floor_z = floor_z
        self._memory = Memory(author)
        self._instances = Instances()
        self._losses = Losses(author, range_m, self._memory, self._instances)
        self._single_frame = SingleFrameCheck() if single_frame else None
        self._wanted: tuple[Goal, ...] = ()
        self._queries: dict[Goal, Query | None] = {}
        self._recalled: set[Goal] = set()
        self._rankings = Rankings()
        self._fully_checked: WeakSet[Ranking] = WeakSet()
        self._pending: dict[int, partial[None]] = {}
        self._job_ids = job_ids or itertools.count()
        self._view_numbers = itertools.count()
        self.since = 0  # the epoch before which views no longer count as having searched

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    @property
    def recalling(self) -> tuple[str, ...]:
        """The ids of the goals that it has yet to read, or to check its stored crops for."""
        return tuple({goal.id: None for goal in self._wanted if goal not in self._recalled})

    @property
    def cameras(self) -> Cameras:
        """The team's keyframes from the epoch `since`, in the order in which they were learnt."""
        return self._memory.cameras_since(self.since)

    @property
    def epoch(self) -> int:
        return self._memory.epoch

    def want(self, goals: Sequence[Goal]) -> list[Job]:
        """Look for these goals from now on."""
        for unwanted in set(self._wanted).difference(goals):
            self._rankings.forget(unwanted)
        self._wanted = tuple(goals)
        new = tuple(goal for goal in dict.fromkeys(goals) if goal not in self._queries)
        self._queries |= dict.fromkeys(new)
        if new:
            self._losses.vouch_afresh()
        return [ReadGoals(self._expect(self._learn_goals), new)] if new else []

    def see(
        self,
        frame: Frame,
        focus: Box | None = None,
        force: bool = False,
        ground: Ground | None = None,
    ) -> list[Job]:
        """Make the frame a keyframe if it shows enough that is new, or shows `focus` better.

        Give `ground` where the floor may not be at `floor_z`.
        """
        # The empty place is put on record, or someone who came back to it would be nothing new.
        force |= self._losses.forget_walkers(frame) and self._seeks_a_mover()
        ground = self._floor_z if ground is None else ground
        if self._in_flight(self._fuse) >= _MAX_KEYFRAMES_IN_FLIGHT and not force:
            return []
        missing = self._losses.missing_from(frame)
        if not (force or missing.rows or self._is_keyframe(frame, focus, ground)):
            return []
        view = record_view(frame, self._range_m).model_copy(update={"epoch": self.epoch})
        camera = Cameras.of([view])
        # Shared before the result is in, so that nobody spends inference on the same view.
        key = f"view/{next(self._view_numbers)}"
        self._memory.write(key, view)
        fusing = self._expect(self._fuse, frame, camera, ground, missing)
        queries = self._known(self._wanted)
        jobs: list[Job] = [Detect(fusing, frame.rgb, queries, frame.taken_s, frame.eye)]
        if keyframes.is_new_vista(camera, self._memory.vistas[0]):
            scoring = self._expect(self._score_view, key, view)
            jobs.append(Embed(scoring, frame.rgb, frame.taken_s, eye=frame.eye))
        return jobs

    def accept(self, *results: Result) -> None:
        """Take the results of jobs, in any order."""
        for result in results:
            if (handle := self._pending.pop(result.id, None)) is not None:
                handle(result)

    def checks(self) -> list[Job]:
        """Show the checker this robot's crops of each goal's leads, as far as it has room."""
        jobs: list[Job] = []
        room = (
            0 if self._single_frame else _MAX_CHECKS_IN_FLIGHT - self._in_flight(self._note_check)
        )
        for query in self._known(self._wanted):
            if len(jobs) < room and (ranking := self._ranking(query)) not in self._fully_checked:
                checks = (self._check(ranking.things, lead) for lead in ranking.leads)
                jobs += itertools.islice(filter(None, checks), room - len(jobs))
                if len(jobs) < room:
                    self._fully_checked.add(ranking)
        if not (self._in_flight(self._note_check) or self._in_flight(self._learn_goals)):
            self._recalled.update(self._wanted)
        return jobs

    def candidates(self, goal: Goal) -> list[Candidate]:
        """The team's things that may satisfy the goal, best first. Empty until it has been read."""
        if (query := self._queries.get(goal)) is None:
            return []
        if self._single_frame:
            return self._single_frame.candidates(query, self._memory.things)
        return list(self._ranking(query).candidates)

    def has_read(self, goal: Goal) -> bool:
        return self._queries.get(goal) is not None

    def losses(self, goal: Goal) -> list[Loss]:
        """The things that may have satisfied the goal, and have gone from their places."""
        query = self._queries.get(goal)
        return self._losses.of(query) if query else []

    def is_vouched_for(self, box: Box) -> bool:
        """Whether own frames have shown the thing in its place lately, since the last new goal."""
        return self._losses.is_vouched_for(box)

    def is_one_object(self, one: Box, other: Box) -> bool:
        return is_one_object(self._memory.things, one, other)

    def typical_size_m(self, goal: Goal) -> float | None:
        """The side of a square as large as such a thing usually looks. None until it is read."""
        query = self._queries.get(goal)
        return math.sqrt(math.prod(query.size_m)) if query else None

    def also_rans(self, goal: Goal) -> list[Candidate]:
        """The things that were weighed for the goal, and are no candidates. The likeliest first."""
        if (query := self._queries.get(goal)) is None or self._single_frame:
            return []
        return list(self._ranking(query).also_rans)

    def moves(self, goal: Goal) -> bool:
        """Whether it is for a person or a pet, who may walk away from a claim."""
        query = self._queries.get(goal)
        return query is not None and query.moves

    def rooms(self, goal: Goal) -> Floats:
        """The chance that such a thing is in each kind of room."""
        query = self._queries.get(goal)
        return query.rooms if query else ROOM_SHARES

    def clues(self) -> Clues:
        return Clues.among(self._memory.things)

    def objects(self) -> list[KnownObject]:
        return self._memory.things.listed()

    def objects_named(self, label: str) -> list[KnownObject]:
        """Cheap when there is none."""
        is_any = self._memory.has_label(label)
        return [each for each in self.objects() if each.label == label] if is_any else []

    def crop(self, box: Box, only_best: bool = True) -> bytes | None:
        """A JPEG of the thing at `box`, if this robot has the team's best evidence, or else any."""
        things = self._memory.things
        row, of_union = best_fit(box.low, box.high, things.extents)
        if of_union < _SAME_BOX_IOU:
            return None
        members = things.members(row)[: 1 if only_best else None]
        own = (key for author, key in members if author == self._author)
        instance = self._instances.by_key.get(next(own, ""))
        return instance.best.crop if instance else None

    def promise(self, points_xy: Floats, goals: Sequence[Goal]) -> Floats:
        """From 0 to 1, how much the views toward each point suggest a goal. 0.5 is no idea."""
        cameras, embeddings = self._memory.vistas
        queries = self._known(goals)
        if not (queries and len(embeddings) and len(points_xy)):
            return np.full(len(points_xy), 0.5)
        return promise.promise(points_xy, cameras, promise.view_values(embeddings, queries))

    def take_changes(self, only_due: bool = False) -> list[tuple[str, bytes]]:
        """The key and payload of each own record that has changed since it was last taken."""
        return self._memory.take_changes(only_due)

    def receive(
        self, author: str, key: str, payload: bytes, ours_from_theirs: Pose | None = IDENTITY
    ) -> None:
        """Take a teammate's record, or with no transform leave it out.

        A malformed one raises ValueError and changes nothing.
        """
        record = records.decode(key, payload)
        if record and ours_from_theirs != IDENTITY:
            record = record.moved(ours_from_theirs) if ours_from_theirs else None
        self._memory.store((author, key), record)

    def _is_keyframe(self, frame: Frame, focus: Box | None, ground: Ground | None) -> bool:
        # Only own views count for the focus: a teammate's crop cannot be checked here.
        if focus:
            camera = Cameras.of([record_view(frame, self._range_m)])
            if keyframes.shows_better(camera, self._memory.own_cameras_since(self.since), focus):
                return True
        if self._seeks_a_mover():
            camera = Cameras.of([record_view(frame, self._range_m)])
            if movers.shows_newcomer(camera, self._memory.cameras, self._range_m):
                return True
        return keyframes.is_novel(frame, self.cameras, self._range_m, ground)

    def _seeks_a_mover(self) -> bool:
        return any(map(self.moves, self._wanted))

    def _expect(self, handle: Callable[..., None], *context: object) -> int:
        """The id for a job whose result goes to `handle`, after `context`."""
        job_id = next(self._job_ids)
        self._pending[job_id] = partial(handle, *context)
        return job_id

    def _in_flight(self, handle: Callable[..., None]) -> int:
        return sum(pending.func == handle for pending in self._pending.values())

    def _known(self, goals: Sequence[Goal]) -> tuple[Query, ...]:
        return tuple(query for goal in goals if (query := self._queries.get(goal)))

    def _learn_goals(self, result: GoalsRead) -> None:
        self._queries |= {query.goal: query for query in result.queries}

    def _fuse(
        self,
        frame: Frame,
        camera: Cameras,
        ground: Ground | None,
        missing: Missing,
        result: Detected,
    ) -> None:
        surfaces = Surfaces(frame, self._range_m, ground)
        sightings = sight(result.detections, frame, camera, surfaces)
        self._losses.settle(missing, sightings)
        self._fully_checked.clear()  # there may be better crops now
        if self._single_frame:
            self._single_frame.note(sightings)
        for key in self._instances.update(sightings, camera):
            instance = self._instances.by_key.get(key)
            self._memory.write(key, instance.record() if instance else None)

    def _score_view(self, key: str, view: ViewRecord, result: Embedded) -> None:
        if result.embedding is not None:
            embeddings = {CHECKER.name: records.pack_embedding(result.embedding)}
            self._memory.write(key, view.model_copy(update={"embeddings": embeddings}))

    def _note_check(self, instance: Instance, quality: float, result: Embedded) -> None:
        if result.embedding is not None and instance.key in self._instances.by_key:
            instance.checks.append((quality, result.embedding))
            self._memory.write(instance.key, instance.record())

    def _ranking(self, query: Query) -> Ranking:
        return self._rankings.of(query, self._memory.things)

    def _check(self, things: Roll, lead: Lead) -> Job | None:
        """A much better crop is always checked, and one about as good while the case is open."""
        own = (key for author, key in things.members(lead.row) if author == self._author)
        instance = self._instances.by_key.get(next(own, ""))
        if instance is None or instance.awaits_check or not (offer := instance.next_to_check()):
            return None
        sighting, quality = offer
        is_open = _OPEN_CASE[0] < lead.probability < _OPEN_CASE[1]
        ratio = _ABOUT_AS_GOOD if is_open and len(instance.checks) < _MAX_CHECKS else _MUCH_BETTER
        if quality <= ratio * things.check_quality[lead.row]:
            return None
        instance.offered.append(sighting)
        job_id = self._expect(self._note_check, instance, quality)
        crop = decode_jpeg(sighting.crop)
        return Embed(job_id, crop, sighting.taken_s, sighting.detection.box_px, sighting.eye)
