"""A console beside real minds in a loop, where a run repeats exactly."""

import math

import numpy as np
import pytest

from covey.agent import config
from covey.agent.knowledge import Knowledge
from covey.agent.radio import Radio
from covey.comms.keys import seat_of
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.reports import Inquiry
from covey.core.geometry import Pose
from covey.core.safety import Safety
from covey.team.picture import Picture
from tests.harness import Team, rooms

FLAT = (0, 0, 5, 4), (5, 1.4, 5.2, 2.6), (5.2, 0, 10, 4)
STARTS = Pose(1.0, 1.0, 0.0), Pose(3.0, 3.0, 1.0)


class Watched(Team):
    """Its console asks all that one can, and is silent from the moment that it is taken away."""

    console = None

    def open_console(self):
        replica = Replica(seat_of("operator"), 7, visiting=Stream)
        self.console = Radio(replica, Knowledge("", config.Team(), "~", 5.0))
        self.picture, self._arrived = Picture(config.Team()), []

    def snapshot(self):
        self.picture.learn(self.console.replica.records())
        return self.picture.snapshot(self.console.live(self.world.time_s))

    def tick(self):
        super().tick()
        if self.console:
            now_s, arrived, self._arrived = self.world.time_s, self._arrived, []
            self.console.listen(arrived, now_s)
            asked = {"cameras": [*self.minds], "reasons": ["g0"]}
            self.console.ask(Inquiry(inquiry=f"at {now_s // 4}", **asked), now_s)
            for packet in self.console.replica.poll(now_s):
                super()._deliver(packet, self.console.replica.name)

    def _deliver(self, packet, sender):
        super()._deliver(packet, sender)
        if self.console and packet.to in (None, self.console.replica.name):
            self._arrived.append(packet.data)


@pytest.mark.parametrize("robots", [1, 2])
def test_a_console_that_comes_and_dies_changes_no_step_of_any_robot(robots):
    """A lone robot that took it for company would stop when it died, or wait for it to finish."""

    def history(is_watched):
        wary = Safety(on_isolation="stop", isolated_after_s=2.0)
        team, steps = Watched(rooms(*FLAT), STARTS[:robots], safety=wary), []
        while not team.finished:
            assert len(steps) < 400
            if is_watched and len(steps) == 4:
                team.open_console()
            if is_watched and len(steps) == 16:
                assert all(robot.why and robot.frontiers for robot in team.snapshot().robots)
                team.console = None
            team.tick()
            steps.append([(team.robots[name].pose, each) for name, each in team.statuses.items()])
        assert len(steps) > 35
        assert not any(mind.radio.malformed for mind in team.minds.values())
        work = Stream.BOARD, Stream.OBJECTS, Stream.VOXELS
        return steps, [mind.radio.replica.digest(*work) for mind in team.minds.values()]

    assert history(is_watched=True) == history(is_watched=False)


def test_a_late_console_sees_what_the_robots_do_after_a_restart():
    team = Watched(rooms(*FLAT), STARTS, faults=["restart:r1@6"])
    assert team.run(400, until=lambda: team.world.time_s > 10 and team.finished)
    shared = {(each.origin, each.key) for each in team.minds["r0"].radio.replica.records()}
    team.open_console()
    team.run(10)  # five seconds
    snapshot, points = team.snapshot(), team.picture.map().points
    assert shared <= {(each.origin, each.key) for each in team.console.replica.records()}
    as_a_robot = Knowledge("", config.Team(), "scene", 5.0)
    as_a_robot.learn(team.console.replica.records())
    voxels = as_a_robot.voxels

    assert [goal.status for goal in snapshot.goals] == ["not found"]
    assert np.array_equal(np.unique(points, axis=0), np.unique(voxels.occupied_points(), axis=0))
    assert len(points) > 10_000
    for robot, start in zip(snapshot.robots, STARTS, strict=True):
        body = team.robots[robot.name]
        assert (robot.is_live, robot.state, robot.troubles) == (True, "finished", ())
        assert math.dist(robot.pose.xy, body.pose.xy) < 0.05
        assert math.dist(robot.trail[0], start.xy) < 0.05
        along_m = sum(map(math.dist, robot.trail, robot.trail[1:]))
        assert along_m == pytest.approx(robot.driven_m, rel=0.15)
    assert [robot.neighbours for robot in snapshot.robots] == [("r1",), ("r0",)]
