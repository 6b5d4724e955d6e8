"""A robot at any moment of a run, as if it were being heard live."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from covey.agent.knowledge import ORDERS
from covey.console.playback.journal import Stint
from covey.coordination.intents import Bid, Intent
from covey.coordination.reports import Leg, Moment
from covey.coordination.search import State
from covey.core.geometry import Point2, Pose, wrap_angle
from covey.team.diaries import Diary
from covey.team.robot_states import LIVE_S, Member, robot_state
from covey.team.snapshot import RobotState

_AT_REST = State.FINISHED, State.WAITING, State.STUCK
_HINDSIGHT = "It was not yet aligned, and is shown where a later alignment puts it."


class Track:
    """`news_s` has the times of the team's notes, and `aligned_s` when each frame was aligned."""

    def __init__(
        self,
        stints: Sequence[Stint],
        placements: Mapping[str, Pose],
        news_s: Iterable[float],
        aligned_s: Mapping[str, float],
    ) -> None:
        self._placements, self._aligned_s = placements, aligned_s
        self._parts = [_Part(stint, placements.get(stint.frame), news_s) for stint in stints]

    def at(self, time_s: float) -> tuple[Member, RobotState] | None:
        """None until it has started."""
        if not (parts := [part for part in self._parts if part.times_s[0] <= time_s]):
            return None
        member = parts[-1].member(time_s)
        state = robot_state(member, self._placements)
        trail = [place for part in parts for place in part.trail(time_s)]
        # A change of frame does not set the count back, but a restart does.
        driven_m = {part.run: part.moment(time_s).driven_m for part in parts}
        is_early = state.is_aligned and time_s < self._aligned_s.get(state.frame, -math.inf)
        return member, replace(
            state,
            trail=(*trail, state.pose.xy) if state.pose else tuple(trail),
            driven_m=sum(driven_m.values()),
            troubles=(_HINDSIGHT,) if is_early else (),
        )


class _Part:
    def __init__(self, stint: Stint, placement: Pose | None, news_s: Iterable[float]) -> None:
        self.run, self._stint = stint.run, stint
        self._moments = [moment for leg in stint.legs for moment in leg.moments]
        self.times_s = [moment.time_s for moment in self._moments]
        told = [moment.why or "" for moment in self._moments]
        self._whys = list(accumulate(told, _latest))
        self._places = [placement.place(m.pose[:2]) for m in self._moments if placement]
        self._statuses = [change for leg in stint.legs for change in leg.goals]
        self._orders = [(s, name) for name, s in stint.learnt.items() if name.startswith(ORDERS)]
        # One at rest writes only when it hears news, so it lived until some news passed it by.
        last, self._heard_until_s = self._moments[-1], stint.last_s
        if last.paused or last.state in _AT_REST:
            missed_s = (time_s for time_s in news_s if time_s > self._heard_until_s + LIVE_S)
            self._heard_until_s = min(missed_s, default=math.inf) - LIVE_S

    def trail(self, time_s: float) -> list[Point2]:
        return self._places[: bisect_right(self.times_s, time_s)]

    def moment(self, time_s: float) -> Moment:
        """The pose goes evenly from one moment to the next."""
        number = bisect_right(self.times_s, time_s) - 1
        last, coming = self._moments[number], self._moments[min(number + 1, len(self._moments) - 1)]
        share = (time_s - last.time_s) / (coming.time_s - last.time_s) if coming is not last else 0
        (x, y, yaw), (to_x, to_y, to_yaw) = last.pose, coming.pose
        pose = (
            x + share * (to_x - x),
            y + share * (to_y - y),
            yaw + share * wrap_angle(to_yaw - yaw),
        )
        return last.model_copy(update={"pose": pose, "why": self._whys[number]})

    def member(self, time_s: float) -> Member:
        moment, body = self.moment(time_s), self._stint.legs[-1]
        so_far = {
            "moments": (moment,),
            "learnt": tuple(each for each in self._orders if each[0] <= time_s),
            "goals": tuple(each for each in self._statuses if each[0] <= time_s),
        }
        diary = Diary(self._stint.frame)
        diary.add(body.model_copy(update=so_far))
        age_s = max(time_s - self._heard_until_s, 0.0)
        return Member(self._stint.robot, _intent(diary.frame, moment, body), age_s, diary, [diary])


def _intent(frame: str, moment: Moment, body: Leg) -> Intent:
    at, target = moment.pose[:2], moment.target
    return Intent(
        frame=frame,
        at=at,
        heading_for=at,
        yaw=moment.pose[2],
        radius_m=body.radius_m,
        height_m=body.height_m,
        speed_mps=0,
        ground_m=moment.ground_m,
        bid=target and Bid(target=target, stand=target, cost_m=0, goal_id=moment.goal_id),
        time_s=moment.time_s,
        state=moment.state,
        paused=moment.paused,
        returning=moment.returning,
    )


def _latest(old: str, new: str) -> str:
    return new or old
