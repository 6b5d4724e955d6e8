"""A seeker that leaves a goal to its program, for as long as that has not failed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from covey.core.arrays import Floats
from covey.core.geometry import Box
from covey.core.goals import Goal
from covey.language.command import command_of
from covey.language.seeking import Located, Seeker
from covey.perception.jobs import Job
from covey.perception.perceiver import Candidate


class Verdict(NamedTuple):
    """What a program makes of its goal, for now."""

    sought: Sequence[Goal] = ()  # by perception, on its behalf
    candidates: Sequence[Candidate] = ()
    located: Located | None = None
    compares: bool = False
    picture: bytes | None = None  # of its choice


class ProgramSeeker(Seeker):
    verdicts: Mapping[Goal, Verdict] = {}  # of the programs that are in force
    _taken_up: Sequence[Goal] = ()

    @property
    def memory_revision(self) -> object:
        """Another object whenever the team's memory has changed."""
        return self._memory.things

    def job_id(self) -> int:
        """For a job whose result is another's to take."""
        return next(self._job_ids)

    def want(self, goals: Sequence[Goal]) -> list[Job]:
        self._taken_up = [one for each in self.verdicts.values() for one in each.sought]
        return super().want([*goals, *self._taken_up])

    def has_taken_up(self, sought: Goal) -> bool:
        """Whether its words have been read, if they can be."""
        return sought in self._taken_up and not self._in_flight(self._learn_goals)

    def candidates(self, goal: Goal) -> list[Candidate]:
        verdict = self.verdicts.get(goal)
        return list(verdict.candidates) if verdict else super().candidates(goal)

    def also_rans(self, goal: Goal) -> list[Candidate]:
        return [] if goal in self.verdicts else super().also_rans(goal)

    def place(self, goal: Goal) -> Located | None:
        verdict = self.verdicts.get(goal)
        return verdict.located if verdict else super().place(goal)

    def is_provisional(self, goal: Goal) -> bool:
        verdict = self.verdicts.get(goal)
        return (
            verdict.compares and bool(self.frontiers) if verdict else super().is_provisional(goal)
        )

    def is_abandoned(self, goal: Goal) -> bool:
        command = command_of(goal)
        return command is not None and not (command.readings or goal in self.verdicts)

    def typical_size_m(self, goal: Goal) -> float | None:
        return min(filter(None, map(super().typical_size_m, self._sought(goal))), default=None)

    def rooms(self, goal: Goal) -> Floats:
        return super().rooms(self._sought(goal)[0])

    def promise(self, points_xy: Floats, goals: Sequence[Goal]) -> Floats:
        return super().promise(points_xy, [one for goal in goals for one in self._sought(goal)])

    def crop(self, box: Box, only_best: bool = True) -> bytes | None:
        pictured = (each for each in self.verdicts.values() if each.picture)
        own = (each.picture for each in pictured if any(c.box == box for c in each.candidates))
        return next(own, None) or super().crop(box, only_best)

    def _sought(self, goal: Goal) -> Sequence[Goal]:
        verdict = self.verdicts.get(goal)
        return verdict.sought if verdict and verdict.sought else [goal]
