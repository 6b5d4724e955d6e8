"""What the survivors must come to once the faults have healed."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from covey.bench.faults.invariants import Invariant, ViolationError
from covey.bench.faults.ledger import Ledger, label
from covey.bench.faults.options import Options
from covey.bench.faults.robot import Robot
from covey.comms.records import Record, Stream

_GRACE_S = 20.0
_RECORDS_SHARE = 0.25  # of the budget, since heartbeats and intents may take most of a small one


class Deadline:
    """The time that the survivors have to agree on `streams`, and when they came to."""

    def __init__(
        self, robots: Sequence[Robot], streams: Sequence[Stream], options: Options
    ) -> None:
        held = [_held(robot, streams) for robot in robots]
        everything = set.union(*held)
        backlog_bytes = sum(len(r.compressed) for each in held for r in everything - each)
        backlog_s = backlog_bytes / (options.budget_bytes_per_s * _RECORDS_SHARE)
        self._at_s = options.storm_s + _GRACE_S + backlog_s
        self.agreed_s = options.storm_s

    def check(self, disagreement: ViolationError | None, now_s: float) -> None:
        if disagreement:
            self.agreed_s = now_s
            if now_s > self._at_s:
                raise disagreement


def disagreement_on_records(robots: Sequence[Robot]) -> ViolationError | None:
    """Why the team has not settled yet. It is a violation only if it outlasts its deadline."""
    if len({robot.replica.digest() for robot in robots}) > 1:
        return ViolationError(Invariant.DIGESTS, _who_lacks_what(robots, list(Stream)))
    return None


def disagreement_on_work(robots: Sequence[Robot]) -> ViolationError | None:
    """The same for the board, and for who pursues what. These must not wait for the bulk."""
    if len({robot.replica.digest(Stream.BOARD) for robot in robots}) > 1:
        return ViolationError(Invariant.BOARD_FIRST, _who_lacks_what(robots, [Stream.BOARD]))
    pursuers = defaultdict(list)
    for robot in robots:
        pursuers[robot.bid and robot.bid.goal_id].append(robot.name)
    free = pursuers.pop(None, [])
    for goal_id, names in pursuers.items():
        if len(names) > 1:
            return ViolationError(Invariant.ONE_PURSUER, f"{' and '.join(names)} pursue {goal_id}")
    for goal in robots[0].open_goals:
        if free and goal.id not in pursuers:
            return ViolationError(Invariant.PURSUED, f"{goal.id} is open, and {free[0]} is free")
    return None


def check_outcome(robots: Sequence[Robot], ledger: Ledger) -> None:
    """For a team that has settled."""
    accepted = set().union(*(ledger.accepted[robot.name] for robot in robots))
    first = robots[0]
    for robot in robots:
        goal_ids = {goal.id for goal in robot.board.goals}
        if lost := accepted - ledger.cancelled - goal_ids:
            raise ViolationError(Invariant.GOALS_KEPT, f"{robot.name} lacks {min(lost)}")
        for goal_id in sorted(goal_ids):
            if robot.board.standing(goal_id) != first.board.standing(goal_id):
                detail = f"{first.name} and {robot.name} differ on {goal_id}"
                raise ViolationError(Invariant.ONE_CLAIM, detail)
    maps = [robot.knowledge.voxels for robot in robots]
    for key in sorted({key for voxels in maps for key in voxels.take_changed_blocks()}):
        for robot, voxels in zip(robots[1:], maps[1:], strict=True):
            if not np.array_equal(voxels.tile(key), maps[0].tile(key)):
                detail = f"{first.name} and {robot.name} differ on the tile {key}"
                raise ViolationError(Invariant.MAPS, detail)


def _held(robot: Robot, streams: Sequence[Stream]) -> set[Record]:
    return {record for stream in streams for record in robot.replica.records(stream)}


def _who_lacks_what(robots: Sequence[Robot], streams: Sequence[Stream]) -> str:
    held = {robot.name: _held(robot, streams) for robot in robots}
    disputed = set.union(*held.values()) - set.intersection(*held.values())
    if not disputed:
        return "equal records have different digests"
    record = max(disputed, key=attrgetter("sequence", "origin"))
    lacking = [name for name, records in held.items() if record not in records]
    return f"{label(record)} has not reached {' or '.join(lacking)}"
