"""How far the mission has come, by this robot's own GRU.

Events travel as those of any mission do, as records on the board, which puts them in one order
without a clock. The GRU is run over that order from the sentence on, whenever it changes. So robots
that hold the same records have the same hidden state, whatever was lost or late on the way.
"""

import logging
from collections.abc import Iterable

from covey.agent.arena.skill import Skill
from covey.coordination.board import Board
from covey.coordination.notes import PlanNote
from covey.coordination.plans import PlanRun
from covey.language.automata.plan import Plan
from covey.models.arena.senses import AWAITED

_log = logging.getLogger(__name__)


class Tracking:
    def __init__(self, skill: Skill) -> None:
        self._tracker, self._embedding = skill.tracker, skill.embedding
        self._replay(())
        # Named by content, so that robots share events if, and only if, they read it alike.
        plan = Plan(body=self.belief.mission.table)
        self.note = PlanNote.of(f"m-{plan.digest[:8]}", skill.sentence, plan)

    @property
    def awaited_events(self) -> list[str]:
        return [event for event, chance in self.awaited.items() if chance > AWAITED]

    def run_on(self, board: Board) -> PlanRun | None:
        return next((run for run in board.plans if run.id == self.note.id), None)

    def step(self, board: Board, sensed: Iterable[str], now_s: float) -> None:
        """Take in what teammates have reported, and report those of `sensed` that it awaits."""
        self._follow(board, now_s)
        for event in sensed:
            run = self.run_on(board)
            if run and event in self.awaited_events and (note := run.event(event)):
                _log.info("%.1f s: it senses %s, and tells the team", now_s, event)
                board.post(note)
                self._follow(board, now_s)

    def _follow(self, board: Board, now_s: float) -> None:
        run = self.run_on(board)
        events = tuple(record.event for record in run.history) if run else ()
        known = tuple(event for event in events if event in self._tracker.events)
        if known != self.events:
            self._replay(known)
            said = ", ".join(known), self.belief.state, 100 * self.belief.confidence
            _log.info("%.1f s: after %s, the GRU's state is %s (%.0f%% sure)", now_s, *said)

    def _replay(self, events: tuple[str, ...]) -> None:
        hidden = self._tracker.replayed(self._embedding, events)
        self.events = events
        self.belief = self._tracker.belief(hidden)
        chances = self._tracker.awaited(hidden).tolist()  # the policy is conditioned on these
        self.awaited: dict[str, float] = dict(zip(self._tracker.events, chances, strict=True))
