"""A robot as an operator sees it, from its last intent if it has been heard, and its diaries."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from covey.coordination.intents import Intent
from covey.core.geometry import Pose
from covey.team.diaries import Diary
from covey.team.snapshot import Frontier, RobotState

LIVE_S = 5.0  # longer than an intent lives, so that one slow step does not make a robot flicker


class Member(NamedTuple):
    """All that is known of one robot."""

    name: str
    intent: Intent | None  # the last that was heard
    age_s: float | None  # of that
    diary: Diary  # of its present run
    diaries: list[Diary]  # of all its runs, the oldest first

    @property
    def is_live(self) -> bool:
        return self.age_s is not None and self.age_s <= LIVE_S

    @property
    def is_at_work(self) -> bool:
        """Whether it is taking part in the search, even if that has left it nothing to do."""
        intent = self.intent if self.is_live else None
        return intent is not None and not (intent.paused or intent.returning or intent.errand)


def robot_state(member: Member, placements: Mapping[str, Pose]) -> RobotState:
    """`placements` has the snapshot's frame from each that is aligned with it."""
    diary, placement = member.diary, placements.get(member.diary.frame)
    state = RobotState(
        name=member.name,
        frame=diary.frame,
        is_aligned=placement is not None,
        is_live=member.is_live,
        link_age_s=member.age_s,
    )
    state = _as_reported(_as_written(state, diary), diary)
    # Teammates may bring newer legs of a robot whose intents no longer reach us.
    if member.intent and (member.is_live or member.intent.time_s >= diary.time_s):
        state = _as_announced(state, member.intent)
    if not member.is_live:
        state = replace(state, path=(), frontiers=(), sent_bytes_per_s=None, neighbours=())
    state = _placed(state, placement)

    runs = (run.trail(placements[run.frame]) for run in member.diaries if run.frame in placements)
    trail = tuple(chain.from_iterable(runs))
    if state.pose and trail[-1:] != (state.pose.xy,):
        trail = (*trail, state.pose.xy)
    earlier = (run.moment for run in member.diaries if run is not diary)
    driven_m = state.driven_m + sum(moment.driven_m for moment in earlier if moment)
    return replace(state, trail=trail, driven_m=driven_m)


def _as_written(state: RobotState, diary: Diary) -> RobotState:
    if not (leg := diary.last_leg):
        return replace(state, pose=Pose(*diary.start.pose)) if diary.start else state
    moment = leg.moments[-1]
    return replace(
        state,
        state=moment.state,
        why=diary.why,
        goal_id=moment.goal_id,
        paused=moment.paused,
        returning=moment.returning,
        pose=Pose(*moment.pose),
        ground_m=moment.ground_m,
        radius_m=leg.radius_m,
        height_m=leg.height_m,
        target=moment.target,
        driven_m=moment.driven_m,
    )


def _as_reported(state: RobotState, diary: Diary) -> RobotState:
    """A report is written only while someone watches, so legs may have overtaken it."""
    if not (report := diary.report):
        return state
    is_latest = state.is_live or report.time_s >= diary.time_s
    return replace(
        state,
        why=report.why if is_latest else state.why,
        frontiers=tuple(Frontier(at=(x, y), score=score) for x, y, score in report.frontiers),
        battery=report.battery,
        sent_bytes_per_s=report.sent_bytes_per_s,
        neighbours=report.neighbours,
        troubles=report.troubles if is_latest else (),
    )


def _as_announced(state: RobotState, intent: Intent) -> RobotState:
    return replace(
        state,
        state=intent.state or "",
        goal_id=intent.bid.goal_id if intent.bid else None,
        paused=intent.paused,
        returning=intent.returning,
        pose=Pose(*intent.at, intent.yaw),
        ground_m=intent.ground_m,
        radius_m=intent.radius_m,
        height_m=intent.height_m,
        target=intent.bid.target if intent.bid else None,
        path=intent.path,
        driven_m=intent.driven_m,
    )


def _placed(state: RobotState, ours_from_theirs: Pose | None) -> RobotState:
    if ours_from_theirs is None:
        return replace(state, pose=None, target=None, path=(), frontiers=())
    place = ours_from_theirs.place
    return replace(
        state,
        pose=state.pose and ours_from_theirs @ state.pose,
        target=state.target and place(state.target),
        path=tuple(map(place, state.path)),
        frontiers=tuple(replace(each, at=place(each.at)) for each in state.frontiers),
    )
