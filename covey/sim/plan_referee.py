"""The referee's word on a mission of several steps. It takes none of the robots' for it.

A claim only says that a robot stopped for a step. When it did, where it truly stood and what it
stood at are the world's to say. These arrivals are replayed against the automaton, together with
the outside events, the robots' true homecoming, and each thing that was moved after it was found.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from covey.coordination.board import Board
from covey.coordination.notes import Claim, EventNote
from covey.coordination.plans import PlanRun
from covey.core.geometry import Point2
from covey.language.automata.automaton import Automaton
from covey.language.automata.plan import DONE, UNDONE
from covey.sim.cues import Happening
from covey.sim.referee import is_on_target
from covey.sim.scene import Scene
from covey.sim.world import TICK_S, World

HOME_M = 1.0

# Whether the claim is right for the step, in the scene of its time. None if that cannot be told.
IsRight = Callable[[str, Claim, Scene], bool | None]


class Visit(NamedTuple):
    """An arrival by which the team took a step to be done."""

    time_s: float
    step: str
    claim: Claim  # in the scene's frame, from where its robot truly stood
    is_right: bool | None
    stands: bool  # in the team's last account


@dataclass(frozen=True)
class PlanVerdict:
    is_complete: bool  # by every survivor's own account
    is_in_order: bool  # the arrivals, at whatever things, complete it, and none was out of turn
    is_right: bool | None  # those at right things do too, and the team's account rests on no other
    is_agreed: bool  # the survivors are in one state, reached by the same events
    visits: Sequence[Visit]

    @property
    def is_success(self) -> bool:
        return bool(self.is_complete and self.is_in_order and self.is_right and self.is_agreed)


@dataclass(frozen=True)
class PlanReferee:
    """`homes` are the survivors'. A happening takes effect once it is awaited, and no sooner."""

    world: World
    homes: Mapping[str, Point2]
    happenings: Sequence[Happening]
    is_right: IsRight
    has_other_work: bool = False  # for which the robots may leave home again

    def judge(self, board: Board, run: PlanRun, accounts: Sequence[PlanRun | None]) -> PlanVerdict:
        """`accounts` are how each survivor has it, if it has heard of it."""
        visits = self._visits(board, run)
        kept = [each for each in visits if each.is_right is not False]
        standing = {each.is_right for each in visits if each.stands}
        standing |= {None for each in self.happenings if each.event.startswith(DONE)}  # by hand
        is_right = False not in standing and self._completes(run.automaton, kept)
        return PlanVerdict(
            is_complete=bool(accounts) and all(each and each.state.is_final for each in accounts),
            is_in_order=self._completes(run.automaton, visits)
            and not self._has_early(run.automaton, visits),
            is_right=None if is_right and None in standing else is_right,
            is_agreed=len({each and (each.state, each.history) for each in accounts}) == 1,
            visits=visits,
        )

    def _visits(self, board: Board, run: PlanRun) -> list[Visit]:
        claims, standing = {each.id: each for each in board.notes(Claim)}, board.steps_done(run)
        records = (note.record for note in board.notes(EventNote) if note.plan_id == run.id)
        steps = {
            r.evidence: r.event.removeprefix(DONE) for r in records if r.event.startswith(DONE)
        }
        visits = []
        for claim_id in sorted(steps.keys() & claims.keys()):
            claim, step = claims[claim_id], steps[claim_id]
            time_s = self.world.time_of(claim.robot, claim.time_s)
            true = claim.moved(self.world.pose_at(claim.robot, time_s) @ claim.made_at.inverse())
            is_right = self.is_right(step, true, self.world.scene_at(time_s))
            visits.append(Visit(time_s, step, true, is_right, standing.get(step) == claim))
        return sorted(visits, key=lambda visit: visit.time_s)

    def _completes(self, automaton: Automaton, visits: Sequence[Visit]) -> bool:
        timeline = [(visit.time_s, DONE + visit.step) for visit in visits]
        timeline += [(at_s, UNDONE + v.step) for v in visits if (at_s := self._taken_away_s(v))]
        timeline.sort()
        pending, state, now_s = sorted(self.happenings), automaton.start, 0.0
        for _ in range(len(timeline) + len(pending) + len(automaton.states)):  # tables may loop
            moves = automaton.moves[state]
            due = [each for each in timeline if each[0] >= now_s and each[1] in moves]
            due += [(max(at_s, now_s), event) for at_s, event in pending if event in moves]
            due += self._homecomings(automaton, state, now_s)
            if not due:
                break
            now_s, event = min(due)
            state = moves[event]
            if (now_s, event) in timeline:
                timeline.remove((now_s, event))
            elif used := next((each for each in pending if each.event == event), None):
                pending.remove(used)
        return automaton.states[state].is_final

    def _has_early(self, automaton: Automaton, visits: Sequence[Visit]) -> bool:
        """Whether nothing that had happened by the time of a visit could have made it due.

        The lagging side of a partition may well do again what the other has done.
        """
        states = {automaton.start}
        homes = {DONE + name for name, step in automaton.steps.items() if not step.query}
        for visit in visits:
            free = homes | {event for at_s, event in self.happenings if at_s <= visit.time_s}
            free |= {event for event in automaton.events if event.startswith(UNDONE)}
            while more := {automaton.after(s, event) for s in states for event in free} - states:
                states |= more
            if not any(DONE + visit.step in automaton.moves[state] for state in states):
                return True
            states |= {automaton.after(state, DONE + visit.step) for state in states}
        return False

    def _homecomings(
        self, automaton: Automaton, state: str, since_s: float
    ) -> list[tuple[float, str]]:
        """Where it ends the mission, they must also have stayed. Other steps come first."""
        active = automaton.states[state].active
        homecomings = []
        for event in (DONE + name for name in active if not automaton.steps[name].query):
            is_last = automaton.states[automaton.after(state, event)].is_final
            is_late = (is_last or len(active) > 1) and not self.has_other_work
            first = self.world.ticks if is_late else round(since_s / TICK_S)
            at_s = max((self._home_s(name, first) for name in self.homes), default=math.inf)
            homecomings += [(at_s, event)] * math.isfinite(at_s)
        return homecomings

    def _home_s(self, robot: str, first_tick: int) -> float:
        times_s = (tick * TICK_S for tick in range(first_tick, self.world.ticks + 1))
        places = ((at_s, self.world.pose_at(robot, at_s).xy) for at_s in times_s)
        return next((s for s, xy in places if math.dist(xy, self.homes[robot]) <= HOME_M), math.inf)

    def _taken_away_s(self, visit: Visit) -> float | None:
        then = self.world.scene_at(visit.time_s).objects
        places = {each.box for each in then if is_on_target(visit.claim.box, [each], then)}
        for at_s, scene in self.world.scenes:
            if at_s > visit.time_s and places - {each.box for each in scene.objects}:
                return at_s
        return None
