"""The goal board: a pure function of the team's notes, whatever order they arrive in.

- A goal exists once anyone has posted it, until anyone cancels it. If two authors post one id, the
  first by name counts.
- The active steps of a mission are goals too: see `plans`.
- Anyone may dispute a claim, a dead robot's too, and a dispute is final. So is a rejection.
- A goal's standing claim is the undisputed one of highest probability, then of lowest id.
- A claim counts even from a frame that is not aligned with ours, though we cannot say where it is.

An author here is one run of one robot, so a robot that restarts is a stranger to its old notes.
"""

from collections import defaultdict
from dataclasses import asdict
from functools import cached_property
from typing import TypeVar, cast

from covey.coordination.frames import Frames
from covey.coordination.notes import (
    NOTES,
    STOPPED,
    Alignment,
    Arrival,
    Cancellation,
    Claim,
    Crop,
    Dispute,
    Errand,
    EventNote,
    GoalNote,
    Heat,
    Home,
    Look,
    Note,
    Obstacle,
    Opinion,
    PlanNote,
    Presumption,
    ProgressNote,
    Rejection,
    Resume,
    Ruling,
    Send,
    Start,
    Stop,
    Vantage,
    decode,
    encode,
)
from covey.coordination.orders import Orders
from covey.coordination.plans import PlanRun, PlanStatus, first_turn
from covey.core.geometry import IDENTITY, Pose
from covey.core.goals import Goal

_Kind = TypeVar("_Kind", bound=Note)
_LATEST_ORDERS = 4


class Board:
    def __init__(self, author: str) -> None:
        self._author = author
        self._notes: dict[type, dict[tuple[str, str], Note]] = {}
        self._in_order: dict[type, list[Note]] = {}  # each kind, until another is filed
        self._unshared: dict[str, Note] = {}
        self._unplaced: set[str] = set()  # by claim id
        self.unplaced_vantages: set[tuple[str, str]] = set()  # each its goal's id and its robot
        self.latest_orders: tuple[str, ...] = ()  # operators', by id, in the order that they came
        self.revision = 0  # grows with each note that bears on the goals or their claims

    @cached_property
    def goals(self) -> list[Goal]:
        first = {note.id: note for note in reversed(self.notes(GoalNote))}
        cancelled = {note.id for note in self.notes(Cancellation)}
        given = [first[goal_id].goal for goal_id in sorted(first.keys() - cancelled)]
        return given + [goal for run in self.plans for goal in run.goals.values()]

    @cached_property
    def plans(self) -> list[PlanRun]:
        """By id, those that are over too."""
        first = {note.id: note for note in reversed(self.notes(PlanNote))}
        cancelled, events = {note.id for note in self.notes(Cancellation)}, self.notes(EventNote)
        return [
            PlanRun(note, (each for each in events if each.plan_id == name), name in cancelled)
            for name, note in sorted(first.items())
        ]

    @cached_property
    def finished_goals(self) -> list[Goal]:
        """Those of the steps that are done, and would be undone if their claims fell."""
        return [
            run.goal(step, claim.goal_id)
            for run in self.plans
            for step, claim in self.steps_done(run).items()
            if run.can_undo(step)
        ]

    @property
    def all_goals(self) -> list[Goal]:
        """For operators: those that were given, cancelled or not, and the steps done or active."""
        first = {note.id: note for note in reversed(self.notes(GoalNote))}
        goals = [note.goal for _, note in sorted(first.items())]
        for run in self.plans:
            goals += (run.goal(step, c.goal_id) for step, c in self.steps_done(run).items())
            goals += run.goals.values()
        return goals

    def is_done_step(self, goal_id: str) -> bool:
        claims = (claim for run in self.plans for claim in self.steps_done(run).values())
        return any(claim.goal_id == goal_id for claim in claims)

    @property
    def wanted(self) -> list[Goal]:
        """What perception looks out for. Later steps' things are noted, but not yet visited."""
        later = (goal for run in self.plans for goal in run.later_goals)
        return [*self.goals, *self.finished_goals, *later]

    @property
    def presumed(self) -> set[str]:
        return {note.id for note in self.notes(Presumption)}

    def presume(self) -> bool:
        """Call it when all has been searched. It returns whether any mission has new hope."""
        revision, presumed = self.revision, self.presumed
        for run in self.plans:
            missing = {goal.id for goal in run.goals.values() if not self.standing(goal.id)}
            if run.status(hopeless=missing) is PlanStatus.BLOCKED:
                for goal_id in sorted(missing - presumed):
                    self.post(Presumption(id=goal_id))
        return self.revision != revision

    @property
    def is_directed(self) -> bool:
        """Whether the team has been told what to do. If not, it explores."""
        return bool(self.goals) or not all(run.is_cancelled for run in self.plans)

    @cached_property
    def looks(self) -> list[Look]:
        return self.notes(Look)

    def looks_for(self, goal_id: str | None) -> list[Look]:
        return self._looks_by_goal.get(goal_id, [])

    @cached_property
    def _looks_by_goal(self) -> dict[str | None, list[Look]]:
        by_goal = defaultdict(list)
        for look in self.looks:
            by_goal[look.goal_id].append(look)
        return by_goal

    @cached_property
    def frames(self) -> Frames:
        return Frames(self.notes(Alignment), self.notes(Ruling))

    @cached_property
    def orders(self) -> Orders:
        errands: list[Send | Home] = [*self.notes(Send), *self.notes(Home)]
        return Orders(self.notes(Stop), self.notes(Resume), errands, self.notes(Arrival))

    @property
    def obstacles(self) -> list[Obstacle]:
        return self.notes(Obstacle)

    @property
    def starts(self) -> list[Start]:
        return self.notes(Start)

    def notes(self, kind: type[_Kind]) -> list[_Kind]:
        """By id, then by author."""
        if kind not in self._in_order:
            self._in_order[kind] = [note for _, note in sorted(self._notes.get(kind, {}).items())]
        return cast("list[_Kind]", self._in_order[kind].copy())

    def undisputed(self, goal_id: str) -> list[Claim]:
        """The goal's live claims, the standing one first."""
        return [claim for claim in self._undisputed if claim.goal_id == goal_id]

    @cached_property
    def _undisputed(self) -> list[Claim]:
        disputed = {note.id for note in self.notes(Dispute)} | {r.id for r in self.notes(Rejection)}
        claims = (claim for claim in self.notes(Claim) if claim.id not in disputed)
        return sorted(claims, key=lambda claim: (-claim.probability, claim.id))

    def rejected(self, goal_id: str) -> list[Claim]:
        """The goal's claims that operators have rejected, by id. For a step, in any turn."""
        if not (rejected := {rejection.id for rejection in self.notes(Rejection)}):
            return []
        claims = (claim for claim in self.notes(Claim) if claim.id in rejected)
        return [claim for claim in claims if first_turn(claim.goal_id) == first_turn(goal_id)]

    def opinions(self, goal_id: str) -> list[tuple[Claim, Opinion]]:
        """The goal's claims that a VLM was asked about, by id. For a step, in any turn."""
        opinions = {opinion.id: opinion for opinion in self.notes(Opinion)}
        claims = (claim for claim in self.notes(Claim) if claim.id in opinions) if opinions else ()
        return [(c, opinions[c.id]) for c in claims if first_turn(c.goal_id) == first_turn(goal_id)]

    def steps_done(self, run: PlanRun) -> dict[str, Claim]:
        """By step, the claim that it rests on, if it was done by one and that has arrived.

        Where each side of a partition took a claim of its own, the likeliest that stands counts.
        """
        claims = {claim.id: claim for claim in self.notes(Claim)} if run.done else {}
        resting = {}
        for step, record in run.done.items():
            if first := claims.get(record.evidence):
                taken = (c for c in self.undisputed(first.goal_id) if c.id in run.evidence)
                resting[step] = next(taken, first)
        return resting

    def standing(self, goal_id: str) -> Claim | None:
        return next(iter(self.undisputed(goal_id)), None)

    def is_own(self, claim: Claim) -> bool:
        return (claim.id, self._author) in self._notes.get(Claim, {})

    def is_placed(self, claim: Claim) -> bool:
        """Whether its coordinates are in this robot's frame."""
        return claim.id not in self._unplaced

    def crop(self, claim: Claim) -> bytes | None:
        return next((crop.jpeg for crop in self.notes(Crop) if crop.id == claim.id), None)

    def post(self, note: Note) -> None:
        self._file(self._author, note)
        self._unshared[f"{note.note}/{note.id}"] = note

    def post_goal(self, goal: Goal | PlanNote) -> None:
        self.post(goal if isinstance(goal, PlanNote) else GoalNote(**asdict(goal)))

    def cancel_goal(self, goal_id: str) -> None:
        self.post(Cancellation(id=goal_id))

    def take_changes(self, only_due: bool = False) -> list[tuple[str, bytes]]:
        """Every note is due at once."""
        changes, self._unshared = self._unshared, {}
        return [(key, encode(note)) for key, note in changes.items()]

    def receive(
        self, author: str, key: str, payload: bytes, ours_from_theirs: Pose | None = IDENTITY
    ) -> None:
        """Raises ValueError if the note is malformed."""
        note = decode(NOTES, payload)
        if key != f"{note.note}/{note.id}":
            raise ValueError(f"the {note.note} {note.id!r} is filed under {key!r}")
        if isinstance(note, Claim):
            self._unplaced.discard(note.id)
        if isinstance(note, Vantage) and ours_from_theirs is None:
            self.unplaced_vantages.add((note.id, note.robot))
        self._file(author, note.moved(ours_from_theirs or IDENTITY))
        if ours_from_theirs is None and isinstance(note, Claim):
            self._unplaced.add(note.id)
        elif ours_from_theirs is None:
            del self._notes[type(note)][note.id, author]

    def _file(self, author: str, note: Note) -> None:
        self._notes.setdefault(type(note), {})[note.id, author] = note
        self.revision += not isinstance(note, Look | Heat | ProgressNote)
        self._in_order.pop(type(note), None)
        for stale in ("goals", "finished_goals", "looks", "_looks_by_goal", "_undisputed"):
            self.__dict__.pop(stale, None)
        if isinstance(note, PlanNote | EventNote | Cancellation):
            self.__dict__.pop("plans", None)
        if isinstance(note, Alignment | Ruling):
            self.__dict__.pop("frames", None)
        if isinstance(note, Stop | Resume | Errand | Arrival):
            self.__dict__.pop("orders", None)
        if isinstance(note, Resume | Errand) or (isinstance(note, Stop) and note.cause == STOPPED):
            self.latest_orders = (*self.latest_orders, note.id)[-_LATEST_ORDERS:]
