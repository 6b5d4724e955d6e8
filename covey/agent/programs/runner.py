"""Runs each goal's program, gives the seeker its verdict, and tells the team if it fails."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from covey.agent.knowledge import Knowledge
from covey.agent.programs.looker import Looker
from covey.agent.wayfinder import Wayfinder
from covey.coordination.claims import same_object
from covey.coordination.notes import Dispute, Failure, Sighting
from covey.coordination.places import vantage_of
from covey.coordination.programs import Attempt, attempt_at
from covey.core.camera import Frame
from covey.core.geometry import Box, Pose
from covey.core.goals import Goal
from covey.core.sensors import Rig
from covey.core.text import shown
from covey.language.command import command_of
from covey.language.programs.images.program import ImageProgram
from covey.language.programs.on_objects import ObjectProgram
from covey.language.programs.runs import Ran, Run
from covey.language.programs.sandbox import ProgramError
from covey.language.programs.seeker import Verdict
from covey.navigation.pilot import Motion
from covey.perception.jobs import Job, Result
from covey.perception.perceiver import Candidate

_log = logging.getLogger(__name__)

_AT_ITS_WORD = 0.9  # the probability of a choice in a picture, which nothing calibrates
_ABSENT_S = 30.0  # unheard, after which the robot that is to look is given up
_MAX_REASON_CHARS = 1000


@dataclass
class _Work:
    attempt: Attempt
    heard_s: float  # of the robot that is to look
    on_objects: ObjectProgram | None = None
    looker: Looker | None = None


class ProgramRunner:
    def __init__(
        self, name: str, known: Knowledge, way: Wayfinder, rig: Rig, period_s: float
    ) -> None:
        self._name, self._known, self._way, self._rig = name, known, way, rig
        self._board, self._seeker, self._period_s = known.board, known.perceiver, period_s
        self._works: dict[Goal, _Work] = {}
        self._revision = -1  # the board's
        self._runs: list[Run[Any]] = []

    @property
    def looker(self) -> Looker | None:
        """The one that has the use of the body."""
        open_works = (
            w for w in self._works.values() if not (w.attempt.failure or w.attempt.sighting)
        )
        return next((work.looker for work in open_works if work.looker), None)

    def step(
        self,
        results: Sequence[Result],
        rans: Sequence[Ran[Any]],
        live: Collection[str],
        now_s: float,
    ) -> None:
        self._follow_board(now_s)
        for goal, work in self._works.items():
            if work.looker:
                work.looker.program.learn(results)
            if work.attempt.failure:
                continue
            if work.on_objects:
                self._step_on_objects(goal, work.on_objects, rans, now_s)
            elif not (sighting := work.attempt.sighting):
                self._step_on_image(goal, work, rans, live, now_s)
            elif any(same_object(box, sighting.box) for box in self._rejected(goal)):
                self._fail(goal, "An operator rejected its choice.")
        self._judge(now_s)

    def look(self, frames: Sequence[Frame], pose: Pose, now_s: float) -> Motion | None:
        """For a robot that is free to work: how it must move for a program, unless it may drive."""
        twist = self.looker.look(frames, pose, now_s) if self.looker else None
        return None if twist is None else Motion(twist)

    def has_more_to_do(self, now_s: float) -> bool:
        """Ask when the search is over. A program that still lacks things has failed after all."""
        has_more = False
        for goal, work in self._works.items():
            if work.attempt.failure or work.attempt.sighting or self._board.standing(goal.id):
                continue
            if (program := work.on_objects) and not self._rig.eyes:
                continue  # it has no models with which to read the program's names
            has_more |= not program or program.is_behind or bool(program.error)
            if program and program.error and not program.is_behind:
                self._fail(goal, f"With all in reach searched: {program.error}", is_error=True)
        self._judge(now_s)
        return has_more

    def take_jobs(self) -> list[Job]:
        lookers = (work.looker for work in self._works.values() if work.looker)
        return [job for looker in lookers for job in looker.program.take_jobs()]

    def take_runs(self) -> list[Run[Any]]:
        runs, self._runs = self._runs, []
        return runs

    def _follow_board(self, now_s: float) -> None:
        if self._revision == self._board.revision:
            return
        self._revision, before, self._works = self._board.revision, self._works, {}
        for goal in self._board.goals:
            if attempt := attempt_at(self._board, goal):
                work = before.get(goal)
                if not work or work.attempt.is_correction != attempt.is_correction:
                    work = self._begin(goal, attempt, work, now_s)
                work.attempt, self._works[goal] = attempt, work

    def _begin(self, goal: Goal, attempt: Attempt, earlier: _Work | None, now_s: float) -> _Work:
        script = attempt.script
        for claim in filter(self._board.is_own, self._board.undisputed(goal.id)):
            self._board.post(Dispute(id=claim.id, reason="the LLM has corrected its program"))
        if script.api == "objects":
            return _Work(attempt, now_s, ObjectProgram(goal, script.source, self._seeker))
        if looker := earlier.looker if earlier else None:
            looker.program.begin(script.source)
            looker.begin()
        return _Work(attempt, now_s, looker=looker)

    def _step_on_objects(
        self, goal: Goal, program: ObjectProgram, rans: Sequence[Ran[Any]], now_s: float
    ) -> None:
        for ran in rans:
            program.accept(ran)
        vantage = self._seeker.vantages.get(goal.id)
        if program.error and not program.error.may_pass:
            self._fail(goal, str(program.error), is_error=True)
        elif vantage and (run := program.next_run(vantage, now_s)):
            self._runs.append(run)

    def _step_on_image(
        self, goal: Goal, work: _Work, rans: Sequence[Ran[Any]], live: Collection[str], now_s: float
    ) -> None:
        command, vantage = command_of(goal), vantage_of(goal, self._board)
        if not (command and vantage):
            return
        if (addressed := command.robot or vantage.robot) != self._name:
            work.looker, work.heard_s = None, now_s if addressed in live else work.heard_s
            if abs(now_s - work.heard_s) > _ABSENT_S:
                self._fail(goal, f"It needs the cameras of {addressed}, which is not heard.")
        elif not self._rig.eyes:
            self._fail(goal, "That robot has no camera. Address one that has.")
        elif work.looker:
            self._step_looker(goal, work.looker, rans)
        elif vantage.robot == self._name:
            program = ImageProgram(goal.id, work.attempt.script.source, self._seeker.job_id)
            parts = self._known, self._way, self._rig, self._period_s
            work.looker = Looker(program, Pose(*vantage.pose), *parts)

    def _step_looker(self, goal: Goal, looker: Looker, rans: Sequence[Ran[Any]]) -> None:
        for ran in rans:
            looker.program.accept(ran)
        if isinstance(error := looker.program.outcome, ProgramError):
            self._fail(goal, str(error), is_error=True)
        elif looker.no_answer:
            self._fail(goal, looker.no_answer)
        elif box := looker.box:
            sighting = Sighting(
                id=goal.id,
                of_correction=self._works[goal].attempt.is_correction,
                seen_from=looker.seen_from,
                center=box.center,
                size=box.size,
            )
            self._board.post(sighting)
        elif run := looker.program.next_run():
            self._runs.append(run)

    def _fail(self, goal: Goal, reason: str, is_error: bool = False) -> None:
        _log.warning("The program for %s is given up. %s", goal.id, shown(reason))
        failure = Failure(
            id=goal.id,
            robot=self._name,
            of_correction=self._works[goal].attempt.is_correction,
            reason=shown(reason)[:_MAX_REASON_CHARS],
            is_error=is_error,
        )
        self._board.post(failure)

    def _judge(self, now_s: float) -> None:
        self._follow_board(now_s)
        in_force = ((goal, work) for goal, work in self._works.items() if not work.attempt.failure)
        self._seeker.verdicts = {goal: self._verdict(goal, work) for goal, work in in_force}

    def _rejected(self, goal: Goal) -> list[Box]:
        return [each.box for each in self._board.rejected(goal.id) if self._board.is_placed(each)]

    def _verdict(self, goal: Goal, work: _Work) -> Verdict:
        if work.on_objects:
            return work.on_objects.verdict(self._rejected(goal))
        if not (sighting := work.attempt.sighting):
            return Verdict()
        chosen = Candidate(
            sighting.box,
            _AT_ITS_WORD,
            _AT_ITS_WORD,
            True,
            "the program's choice",
            sighting.seen_from,
        )
        return Verdict(candidates=[chosen], picture=work.looker.picture if work.looker else None)
