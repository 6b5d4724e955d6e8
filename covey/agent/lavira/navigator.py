"""LaViRA-M3's loop: look round, ask where to go, ask where in that view, and drive there.

The work is one generator, which yields where the robot should be on each step. Whenever the model
is of no use, the ordinary search has the robot for a spell.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from covey.agent.knowledge import Knowledge
from covey.agent.lavira import answers, prompts
from covey.agent.lavira.answers import Go, GoBack, Shares, StopAt
from covey.agent.lavira.goal_board import GoalBoard
from covey.agent.lavira.history import History
from covey.agent.lavira.moves import Moves, Steps
from covey.agent.lavira.page import on_view
from covey.agent.lavira.progress import ProgressNotes
from covey.agent.lavira.targets import Targets, crop_of
from covey.agent.radio import Heard
from covey.agent.senses import range_of
from covey.coordination.briefing import Briefing
from covey.coordination.prompting import in_quotes
from covey.coordination.search import Search, State
from covey.coordination.tasks import Situation, Steered
from covey.core.camera import Frame
from covey.core.goals import Goal
from covey.core.sensors import Rig
from covey.navigation.framing import Framing
from covey.navigation.viewpoints import Viewpoint

_SPELL_S = 15.0  # of frontier search, which is about as long as a round
_STALE_S, _CARRIED_M = 30.0, 1.0  # a round is begun again after such a break
_NEAR_M = 1.5  # from where it only turns to look again

_Value = TypeVar("_Value")


class _NoAnswerError(Exception):
    pass


class Navigator:
    def __init__(
        self, briefing: Briefing, ids: Iterator[str], known: Knowledge, search: Search, rig: Rig
    ) -> None:
        self._briefing, self._counsel, self._search = briefing, briefing.counsel, search
        self._goals = GoalBoard(briefing, ids)
        self._notes = ProgressNotes(briefing.name, known.board)
        self._history = History()
        self._moves = Moves(rig, Framing(*rig.eyes[0], known.voxels))
        self._targets = Targets(known.voxels, briefing.floor, range_of(rig))
        self._work: Steps[None] | None = None
        self._sought: dict[int, Goal] = {}
        self._why: str | None = None  # None while the ordinary search has the robot
        self._goal: Goal | None = None  # that it has stopped for

    def hear(self, live: Heard, now_s: float) -> None:
        """On every step, so that notes age while it is stopped too."""
        if self._briefing.tactics.progress_notes:
            self._notes.follow(live, now_s)

    def step(self, situation: Situation) -> Viewpoint | None:
        """In place of `Search.step`."""
        before, self._sought = self._sought, self._goals.sought()
        if has_news := not {*self._sought.values()} <= {*before.values()}:
            self._history.take_heart()
        if not self._sought:
            self._work = None
            return self._search.step(situation)
        if not self._work or self._is_overtaken(situation) or (has_news and not self._why):
            self._work = self._rounds()
        self._moves.sense(situation, self._briefing.frames)
        destination = next(self._work)
        if self._why:
            viewpoint = destination or Viewpoint(situation.pose.xy, situation.pose.xy)
            self._search.follow(Steered.to(viewpoint, situation, self._why, self._goal), situation)
        return destination

    def _is_overtaken(self, now: Situation) -> bool:
        last = self._moves.situation
        is_stale = abs(now.now_s - last.now_s) > _STALE_S
        is_elsewhere = math.dist(now.pose.xy, last.pose.xy) > _CARRIED_M
        return is_stale or is_elsewhere or self._goal not in (None, *self._sought.values())

    def _rounds(self) -> Steps[None]:
        while True:
            self._goal = None
            waypoint = self._history.add(self._moves.pose.xy)
            try:
                if self._history.is_circling or not self._counsel.is_ready:
                    raise _NoAnswerError
                waypoint.outcome = yield from self._round()
                yield None  # so that the next begins with the board as it now is
            except _NoAnswerError:
                waypoint.outcome = "explored by the map alone"
                yield from self._fall_back()

    def _round(self) -> Steps[str]:
        """Each action returns what came of it, in words for the model."""
        self._why = "Looking all round, for its VLM."
        if not (views := (yield from self._moves.look_round(self._briefing.keyframes))):
            raise _NoAnswerError
        note, action = yield from self._language_action(views)
        self._history.note = note
        if self._briefing.tactics.progress_notes:
            self._notes.write(note, self._briefing.now_s)
        match action:
            case GoBack(number):
                self._decided(f"Going back to its waypoint {number}. Its VLM notes: {note}")
                is_there = yield from self._moves.go_to(self._history.place_of(number))
                return f"{'went' if is_there else 'found no way'} back to waypoint {number}"
            case Go(view, target):
                box = yield from self._vision_action(views[view], target)
                self._decided(f"Going to {in_quotes(target)}. Its VLM notes: {note}")
                return (yield from self._go(views[view], box, in_quotes(target)))
            case StopAt(view, goal):
                box = yield from self._vision_action(views[view], goal)
                self._decided(f"Going to look again at what may be the {goal.title}.")
                return (yield from self._stop(views[view], box, goal))

    def _go(self, view: Frame, box: Shares | None, target: str) -> Steps[str]:
        if box is None:
            return f"could not point out {target}"
        is_there = yield from self._moves.go_to(self._targets.waypoint(view, box))
        return f"drove to {target}" if is_there else f"found no way to {target}"

    def _stop(self, view: Frame, box: Shares | None, goal: Goal) -> Steps[str]:
        """The check before a claim, and the claim."""
        what = f"what may be goal {self._goals.number_of(goal)}"
        if not (box and (thing := self._targets.thing(view, box))):
            return (yield from self._go(view, box, what))  # it is too far off to place
        rejected = f"saw {what}, but an operator has rejected that object"
        if self._goals.is_rejected(goal, thing):
            return rejected
        self._goal = goal
        if math.dist(self._moves.pose.xy, thing.box.xy) > _NEAR_M:
            yield from self._moves.stand_for(thing, to_claim=False)
        if not (again := (yield from self._moves.look_at(thing.box.xy))):
            return f"could not turn to {what}"
        said = yield from self._ask(prompts.confirmation(again, goal), answers.read_confirmation)
        if not said.is_goal:
            return f"looked again at {what}. It was not, but {in_quotes(said.seen)}"
        new_box = on_view(again.rgb, said.box)
        if new_box and (better := self._targets.thing(again, new_box)):
            view, box, thing = again, new_box, better
        if self._goals.is_rejected(goal, thing):
            return rejected
        self._why = f"Going to claim the {goal.title}, which its VLM has confirmed."
        if not (yield from self._moves.stand_for(thing, to_claim=True)):
            return f"found no way to {what}"
        self._goals.claim(goal, thing, crop_of(view, box), self._moves.pose)
        self._history.take_heart()
        return f"found goal {self._goals.number_of(goal)}"

    def _language_action(self, views: list[Frame]) -> Steps[answers.LanguageAction]:
        waypoints, now = self._history.recent, self._moves.situation
        known = prompts.Bearings(
            name=self._briefing.name,
            pose=now.pose,
            views=views,
            sought=self._sought,
            found=self._goals.found(),
            waypoints=waypoints,
            own_note=self._history.note,
            notes=self._notes.of_teammates,
            teammates={name: intent.at for name, intent in now.teammates.items()},
        )
        earlier = range(waypoints[0].number, waypoints[-1].number)
        read = partial(
            answers.read_language_action,
            view_count=len(views),
            waypoints=earlier,
            sought=self._sought,
        )
        return (yield from self._ask(prompts.language_action(known), read))

    def _vision_action(self, view: Frame, target: str | Goal) -> Steps[Shares | None]:
        prompt = prompts.vision_action(view, target)
        boxes = yield from self._ask(prompt, answers.read_vision_action)
        return on_view(view.rgb, boxes[0]) if boxes else None

    def _ask(self, prompt: prompts.Prompt, read: Callable[[str], _Value]) -> Steps[_Value]:
        asked = self._counsel.ask(*prompt, read)
        self._why = f"Waiting for its VLM's {prompt.purpose}."
        while asked.is_pending:
            yield None
        if asked.value is None:
            raise _NoAnswerError
        return asked.value

    def _decided(self, why: str) -> None:
        self._counsel.decided(by_model=True)
        self._why = why

    def _fall_back(self) -> Steps[None]:
        """It lasts through an inspection, and for good once neither has anything left to try."""
        self._counsel.decided(by_model=False)
        self._why = self._goal = None
        search, moves = self._search, self._moves
        until_s, has_finished = moves.worked_s + _SPELL_S, False
        while True:
            destination = search.step(moves.situation)
            may_retry = self._counsel.is_ready and not (self._history.is_circling or has_finished)
            if may_retry and search.state is State.FINISHED:  # the model may yet see something
                search.state, until_s = State.EXPLORING, moves.worked_s
            has_finished |= search.state is State.FINISHED
            is_free = search.state is State.EXPLORING or (may_retry and not search.task)
            yield destination
            if is_free and moves.worked_s >= until_s:
                return
