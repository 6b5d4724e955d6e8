"""The ROS 2 body's commands, over real Zenoh."""

import json
import math
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from covey.core.errors import InputError
from covey.core.geometry import Pose, Twist
from covey.deploy.driver import Command
from covey.deploy.ros import messages
from covey.deploy.ros.action_server import NavigateServer
from covey.deploy.ros.messages import make
from tests.deploy.ros_robot import DIALECTS, Robot, eventually, every_dialect, refusal

AHEAD = Command(Twist(0.3, 0.1), Pose(2.0, 1.0, 0.5))


def test_a_stamped_twist_bears_the_robots_time_and_closing_stops_it():
    with Robot() as robot:
        with robot.as_usual(messages.TWIST_STAMPED).driver(drive="twist_stamped") as driver:
            eventually(lambda: driver.locate() and (driver.drive(AHEAD) or robot.commands))
        first = robot.commands[0]
        assert (first.twist.linear.x, first.twist.angular.z) == (0.3, 0.1)
        assert first.header.frame_id == "base_link"
        assert abs(messages.stamp_s(first) - robot.stamp_s) < 30  # which is in 2011
        eventually(lambda: robot.commands[-1].twist.linear.x == 0)


def test_closing_leaves_a_robot_to_its_joystick_and_nonsense_is_a_stop():
    with Robot() as robot:
        with robot.as_usual().driver() as driver:
            driver.drive(Command(Twist(math.nan, 0.2)))
            (only,) = eventually(lambda: robot.commands)
        time.sleep(0.2)
        assert (only.linear.x, only.angular.z, len(robot.commands)) == (0, 0, 1)


def test_the_stop_at_the_end_of_a_burst_is_not_dropped():
    with Robot() as robot, robot.as_usual().driver() as driver:
        for _ in range(50):
            robot.commands.clear()
            for command in (*[AHEAD] * 11, Command()):
                driver.drive(command)
            eventually(lambda: len(robot.commands) == 12)
            assert robot.commands[-1].linear.x == 0


def test_the_go2_is_only_ever_told_to_move_or_to_stop():
    with Robot(DIALECTS["bridge"]) as robot:
        robot.as_usual(messages.GO2_REQUEST, "/api/sport/request")
        with robot.driver(drive="go2") as driver:
            for command in (AHEAD, Command(), AHEAD):
                driver.drive(command)
        eventually(lambda: len(robot.commands) == 4)
    assert [each.header.identity.api_id for each in robot.commands] == [1008, 1003, 1008, 1003]
    assert json.loads(robot.commands[0].parameter) == {"x": 0.3, "y": 0, "z": 0.1}
    assert len({each.header.identity.id for each in robot.commands}) == 4


@every_dialect
def test_a_command_that_nothing_would_take(dialect):
    with Robot(dialect) as robot:
        robot.as_usual(messages.TWIST_STAMPED)
        refusal(robot, 'Set body.drive = "twist_stamped".', InputError)
        refusal(robot, "Did you mean /cmd_vel?", command="cmd_val")
        refusal(robot, "Nothing serves the action /navigate_to_pose", drive="nav2")


class Nav2(NavigateServer):
    """It can refuse a goal, or accept it only after denying all knowledge of it."""

    def __init__(self, node):
        self.asked, self.held, self.is_slow = [], [], False
        self.refusals = self.accepted = self.cancellations = 0
        super().__init__(node, "/navigate_to_pose")

    def _send_goal(self, request, reply):
        self.asked.append(request)
        if self.refusals:
            self.refusals -= 1
            reply(make(f"{messages.SEND_GOAL}_Response", accepted=False))
        elif self.is_slow:
            self.held.append((request, reply))
        else:
            super()._send_goal(request, reply)

    def _cancel_goal(self, request, reply):
        self.cancellations += 1
        super()._cancel_goal(request, reply)
        while self.held:
            super()._send_goal(*self.held.pop())
            self.accepted += 1


@contextmanager
def steering(driver, command):
    """At 20 Hz, with whatever is last in the list."""
    commands, is_over = [command], threading.Event()

    def run():
        while not is_over.wait(0.05):
            driver.drive(commands[-1])

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield commands
    finally:
        is_over.set()
        thread.join()


@every_dialect
def test_nav2_gets_a_goal_when_the_waypoint_moves_and_loses_it_on_a_stop(dialect):
    with Robot(dialect) as robot:
        nav2 = Nav2(robot.as_usual().node)
        with robot.driver(drive="nav2") as driver, steering(driver, AHEAD) as commands:
            assert eventually(lambda: nav2.goal) == pytest.approx(AHEAD.waypoint)
            assert nav2.asked[0].goal.pose.header.frame_id == "odom"
            commands.append(AHEAD._replace(waypoint=Pose(2.1, 1.0, 0.6)))
            time.sleep(0.7)
            assert len(nav2.asked) <= 1 + nav2.cancellations  # which only a stalled test causes
            commands.append(AHEAD._replace(waypoint=Pose(3.0, 1.0, 0.5)))
            eventually(lambda: (goal := nav2.goal) and goal.x == 3.0)
            commands.append(AHEAD._replace(twist=Twist()))
            eventually(lambda: nav2.goal is None)
            commands.append(AHEAD)
            eventually(lambda: nav2.goal)
        eventually(lambda: nav2.goal is None)


@pytest.mark.parametrize("how", ["stop", "silence", "close"])
def test_a_goal_that_nav2_has_yet_to_accept_is_cancelled_too(how):
    with Robot() as robot:
        nav2 = Nav2(robot.as_usual().node)
        nav2.is_slow = True
        with robot.driver(drive="nav2") as driver:
            eventually(lambda: driver.drive(AHEAD) or nav2.asked)
            if how == "stop":
                driver.drive(Command())
            if how != "close":
                eventually(lambda: nav2.accepted and nav2.goal is None)
        eventually(lambda: nav2.accepted and nav2.goal is None)


@pytest.mark.parametrize("fault", ["rejected", "gave up"])
def test_nav2_is_asked_again_after_a_failure(fault, caplog):
    with Robot() as robot:
        nav2 = Nav2(robot.as_usual().node)
        nav2.refusals = int(fault == "rejected")
        with robot.driver(drive="nav2") as driver, steering(driver, AHEAD):
            if fault == "gave up":
                eventually(lambda: nav2.goal)
                nav2.abort()
            eventually(lambda: len(nav2.asked) == 2 and nav2.goal)
    assert fault in caplog.text


def test_a_goal_is_sent_again_when_nav2_comes_back(caplog):
    first = Robot().__enter__()
    nav2 = Nav2(first.as_usual().node)
    with first.driver(drive="nav2") as driver, steering(driver, AHEAD):
        eventually(lambda: nav2.goal)
        first.__exit__()
        eventually(lambda: "does not answer" in caplog.text)
        with Robot(endpoint=first.endpoint, ticks=first.ticks) as again:
            nav2 = Nav2(again.node)
            eventually(lambda: nav2.goal)


def test_a_frozen_robot_holds_up_neither_commands_nor_closing():
    robot = Robot()
    program = (
        "import sys; from tests.deploy.ros_robot import Robot\n"
        "with Robot(endpoint=sys.argv[1]) as robot: robot.as_usual(); sys.stdin.read()"
    )
    command = [sys.executable, "-c", program, robot.endpoint]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        try:
            with robot.driver() as driver:
                process.send_signal(signal.SIGSTOP)
                started_s = time.monotonic()
                for _ in range(200):
                    driver.drive(AHEAD)
            assert time.monotonic() - started_s < 8  # Zenoh would wait out its lease of 10 s
        finally:
            process.kill()
