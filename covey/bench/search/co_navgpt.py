"""Co-NavGPT2, the centralised baseline. One commander asks a VLM where each robot should go.

It is told only what the robots know, over a perfect link that no real team has.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from covey.coordination.briefing import Briefing
from covey.coordination.counsel import Asked
from covey.coordination.replies import choice_in, json_in
from covey.coordination.strategies.advised import (
    Advised,
    Consultation,
    Ratings,
    Steps,
    distinct,
    plain_score,
)
from covey.coordination.strategies.rivals import continuation
from covey.coordination.strategies.showing import LEGEND, goals_shown, top_view
from covey.coordination.strategy import Outlook, Prospect
from covey.core.geometry import Point2
from covey.core.goals import Goal

_PROMPT = """\
You command a team of robots that is searching a building for:
{goals}
Pictures 1 to {count} are its map. {legend} Robots are the blue dots, with their names. \
Each picture has one frontier, beyond which nobody has looked, as a red dot with its number:
{frontiers}
Give each robot the frontier that it should explore next, so that the team finds these things \
soon. Robots should spread out, and not cross the building without need. \
Send none where it cannot go. Answer only with this JSON object, filled in: {{{form}}}"""

_MOST_FRONTIERS = 6  # unless there are more robots
_SILENT_S = 5.0  # after which a robot is taken to have stopped exploring, or died
_UNANSWERED_S = 3.0  # an answer takes a tick, unless the robot that carried the question has died

Orders = Mapping[str, Point2]  # a frontier's target, by robot


@dataclass
class _Call:
    """One question, for all the robots. It is put a tick later, when all have reported."""

    made_s: float
    goals: Sequence[Goal]
    asked: Asked[Orders] | None = None

    def is_open(self, now_s: float) -> bool:
        return (not self.asked or self.asked.is_pending) and now_s - self.made_s < _UNANSWERED_S


class Commander:
    def __init__(self) -> None:
        self._robots: list[CoNavGpt] = []
        self._call: _Call | None = None

    def enlist(self, _name: str) -> "CoNavGpt":
        """The strategy of one more robot."""
        self._robots.append(CoNavGpt(self))
        return self._robots[-1]

    def orders_for(self, briefing: Briefing, goals: Sequence[Goal]) -> Steps[Ratings]:
        if not (self._call and self._call.is_open(briefing.now_s)):
            self._call = _Call(briefing.now_s, goals)
        return self._await(self._call, briefing)

    def _await(self, call: _Call, briefing: Briefing) -> Steps[Ratings]:
        while call.is_open(briefing.now_s):
            if not call.asked and briefing.now_s > call.made_s:
                self._ask(call, briefing)
            yield
        if not call.asked or call.asked.value is None:
            return None
        target = call.asked.value.get(briefing.name)
        return {target: 1.0} if target else {}

    def _ask(self, call: _Call, briefing: Briefing) -> None:
        """With the map and the budget of one of the robots."""
        live = [r for r in self._robots if briefing.now_s - r.briefing.now_s < _SILENT_S]
        exploring = [robot for robot in live if robot.frontiers]
        lists = {robot.briefing.name: robot.frontiers for robot in exploring}
        poses = {robot.briefing.name: robot.briefing.pose for robot in live}
        frontiers = dict(enumerate(_shortlist(list(lists.values())), 1))
        maps = [top_view(briefing.floor, poses, {str(n): f.target}) for n, f in frontiers.items()]
        wanted, photos = goals_shown(call.goals)
        text = _PROMPT.format(
            goals=wanted,
            count=len(maps),
            legend=LEGEND,
            frontiers="\n".join(f"{n}: {_described(f, lists)}" for n, f in frontiers.items()),
            form=", ".join(f'"{name}": <frontier number>' for name in lists),
        )
        read = partial(_orders, frontiers, lists)
        call.asked = briefing.counsel.ask("assign", text, maps + photos, read, 32 + 16 * len(lists))
        for robot in exploring:
            robot.consultation = robot.consultation or Consultation(
                self._await(call, robot.briefing)
            )


class CoNavGpt(Advised):
    """A robot that goes where its commander says."""

    def __init__(self, commander: Commander) -> None:
        super().__init__()
        self._commander = commander
        self.frontiers: Sequence[Prospect] = ()  # that it can reach, while it is exploring

    def choose(self, outlook: Outlook) -> Prospect | None:
        self.frontiers = ()
        return super().choose(outlook)

    def options(self, outlook: Outlook) -> Sequence[Prospect]:
        self.frontiers = outlook.frontiers
        return self.frontiers

    def consult(self, options: Sequence[Prospect], goals: Sequence[Goal]) -> Steps[Ratings]:
        return self._commander.orders_for(self.briefing, goals)


def _shortlist(lists: Sequence[Sequence[Prospect]]) -> list[Prospect]:
    """Each robot's best by frontier search, then each one's second best, and so on."""
    ranked = (sorted(each, key=plain_score, reverse=True) for each in lists)
    in_turn = filter(None, itertools.chain(*itertools.zip_longest(*ranked)))
    return distinct(in_turn)[: max(_MOST_FRONTIERS, len(lists))]


def _described(frontier: Prospect, lists: Mapping[str, Sequence[Prospect]]) -> str:
    owns = {name: continuation(frontier.target, each) for name, each in lists.items()}
    ways = (
        f"{name} is {own.cost_m:.1f} m away" if own else f"{name} cannot go"
        for name, own in owns.items()
    )
    return f"{frontier.area_m2:.1f} m² unseen; {', '.join(ways)}."


def _orders(
    frontiers: Mapping[int, Prospect], lists: Mapping[str, Sequence[Prospect]], reply: str
) -> Orders:
    given, orders = json_in(reply), {}
    for name, reachable in lists.items():
        if not (own := continuation(choice_in(given, name, frontiers).target, reachable)):
            raise ValueError(f"it sends {name} where it cannot go")
        orders[name] = own.target
    return orders
