"""A real `covey agent` and its governor's process, on a plug-in body, with real orders."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from covey.comms.authority import Member, Role, add_members, make_team
from covey.sim.processes import free_ports
from tests.deploy.rover import install

PATIENCE_S = 120.0


class Robot:
    def __init__(self, folder):
        self.folder, self.process = folder, None
        self._port = free_ports(1)[0]
        make_team(folder / "keys", "covey", ["r0"])
        add_members(folder / "keys", [Member("ann", Role.OPERATOR)])

    def start(self, mission="monday", **safety):
        (self.folder / "r0.toml").write_text(
            f'name = "r0"\nbody = {{kind = "toy", folder = "{self.folder}"}}\n'
            f'team = {{mission = "{mission}", keys = "keys/r0", '
            f'listen = ["tls/127.0.0.1:{self._port}"]}}\n'
            'chassis.max_turn_radps = 0.05\ngoals = [{find = "canoe"}]\n'  # it looks round for long
            + "".join(f"safety.{key} = {json.dumps(value)}\n" for key, value in safety.items())
        )
        self.suffer("")
        (self.folder / "commands").write_text("")
        command = [sys.executable, "-m", "tests.deploy.toy", "--json-logs", "agent"]
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen([*command, self.folder / "r0.toml"], stderr=log)
        self.wait(lambda: self.events("status"))
        (self.governor,) = psutil.Process(self.process.pid).children()

    def suffer(self, fault):
        (self.folder / "fault").write_text(fault)

    def order(self, verb, *arguments):
        command = [sys.executable, "-m", "covey", verb, self.folder / "r0.toml", *arguments]
        options = "--keys", self.folder / "keys/ann", "--timeout", "60"
        return subprocess.run([*command, *options], capture_output=True, text=True)

    def commands(self):
        """Each one's time, and whether it was to move."""
        lines = (self.folder / "commands").read_text().split("\n")[:-1]
        return [(at_s, any(twist)) for at_s, *twist in (map(float, x.split()) for x in lines)]

    def events(self, event):
        lines = (self.folder / "log").read_text().split("\n")[:-1]
        records = [json.loads(line) for line in lines if line.startswith("{")]
        return [record for record in records if record.get("event") == event]

    @property
    def paused(self):
        return self.events("status")[-1]["status"]["paused"]

    def wait(self, is_done):
        deadline_s = time.monotonic() + PATIENCE_S
        while not is_done():
            assert time.monotonic() < deadline_s, (self.folder / "log").read_text()
            time.sleep(0.02)

    def wait_until_moving(self):
        seen = len(self.commands())
        self.wait(lambda: any(moving for _, moving in self.commands()[seen:]))

    def wait_until_stopped(self, zeros=8):
        self.wait(lambda: [moving for _, moving in self.commands()[-zeros:]] == [False] * zeros)

    def wait_until_gone(self):
        status = self.process.wait(PATIENCE_S)
        self.wait(lambda: not _is_alive(self.governor))
        return status


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def robot(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, "toy", "tests.deploy.toy:TOY")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{Path(__file__).parents[2]}")
    robot = Robot(tmp_path)
    yield robot
    if robot.process:
        robot.process.kill()
        robot.process.wait()


def test_it_waits_for_a_resume_and_a_stop_outlasts_a_kill_and_a_new_mission(robot):
    robot.start()
    robot.wait(lambda: robot.commands() and time.monotonic() - robot.commands()[-1][0] > 1)
    assert robot.paused == "not started"
    assert not any(moving for _, moving in robot.commands())

    assert robot.order("resume").stdout == "r0: at work\n"
    robot.wait_until_moving()
    stop = robot.order("stop", "r0", "--json")
    robot.process.kill()
    assert json.loads(stop.stdout)["robots"] == [
        {"robot": "r0", "acknowledged": True, "paused": "stopped"}
    ]
    robot.wait_until_gone()

    robot.start("tuesday", start_paused=False)
    assert robot.paused == "stopped"
    typo = robot.order("resume", "r00")
    assert (typo.returncode, "Did you mean 'r0'?" in typo.stderr) == (2, True)
    assert not any(moving for _, moving in robot.commands())
    assert robot.order("resume", "r0").returncode == 0
    robot.wait_until_moving()


def test_it_stops_for_each_fault_and_goes_on_after_it_and_stops_when_killed(robot):
    robot.start(start_paused=False)
    for fault, cause in (("pose", "stale pose"), ("depth", "stale camera 0")):
        robot.wait_until_moving()
        robot.suffer(fault)
        robot.wait(lambda cause=cause: cause in (robot.paused or ""))
        robot.wait_until_stopped()
        robot.suffer("")

    for begin, end in (
        (lambda: robot.suffer("planner"), lambda: robot.suffer("")),
        (psutil.Process(robot.process.pid).suspend, psutil.Process(robot.process.pid).resume),
    ):
        robot.wait_until_moving()
        begin()
        robot.wait_until_stopped(zeros=30)  # they keep coming, since it is not paused
        end()

    robot.wait_until_moving()
    robot.process.kill()
    robot.wait_until_gone()
    assert [moving for _, moving in robot.commands()[-8:]] == [False] * 8


@pytest.mark.parametrize(
    ("end", "message"),
    [("SIGTERM", ""), ("exception", "ZeroDivisionError"), ("driver", "the cable fell out")],
)
def test_however_it_ends_its_last_commands_are_zeros_and_no_process_is_left(robot, end, message):
    robot.start(start_paused=False)
    robot.wait_until_moving()
    robot.process.send_signal(signal.SIGTERM) if end == "SIGTERM" else robot.suffer(end)
    assert robot.wait_until_gone() == 1
    assert [moving for _, moving in robot.commands()[-8:]] == [False] * 8
    assert message in (robot.folder / "log").read_text()


@pytest.mark.parametrize(
    ("verb", "message"), [("stop", "NO ROBOT WAS STOPPED"), ("resume", "No robot of the team")]
)
def test_an_order_that_reaches_nobody_fails(tmp_path, verb, message):
    config = tmp_path / "team.toml"
    config.write_text(f'team.connect = ["tcp/127.0.0.1:{free_ports(1)[0]}"]')
    command = [sys.executable, "-m", "covey", verb, config, "--timeout", "0.3"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, message in done.stderr) == (1, True)
    assert ("systemctl stop" in done.stderr) == (verb == "stop")


@pytest.mark.parametrize("arguments", [[], ["absent.toml"], ["r0.toml", "--tiemout", "1"]])
def test_a_stop_that_is_refused_names_the_other_ways(tmp_path, arguments, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    command = [sys.executable, "-m", "covey", "stop", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 2
    assert all(way in done.stderr for way in ("Ctrl-C", "systemctl stop", "emergency stop"))


def test_a_robots_own_config_stops_it_and_so_does_enter_once_armed(robot):
    robot.start(start_paused=False)
    robot.wait_until_moving()
    stop = [sys.executable, "-m", "covey", "stop", "--timeout", "60"]
    done = subprocess.run([*stop, robot.folder / "r0.toml"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "r0: paused (stopped)\n")
    robot.wait(lambda: robot.paused == "stopped")
    assert not list(robot.folder.glob("r0/*stop-*"))

    team = robot.folder / "team.toml"  # as on a laptop, with no state folder
    team.write_text((robot.folder / "r0.toml").read_text().replace('name = "r0"', ""))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    for arguments, enter in (
        ([team, "--keys", robot.folder / "keys/ann"], "\n"),
        ([robot.folder / "r0.toml"], ""),
    ):
        with subprocess.Popen([*stop, "--armed", *arguments], text=True, **pipes) as armed:
            assert any("In reach: r0" in line for line in armed.stderr)
            assert robot.order("resume").stdout == "r0: at work\n"
            robot.wait_until_moving()
            assert armed.communicate(enter)[0] == "r0: paused (stopped)\n"
        assert armed.returncode == 0
        robot.wait(lambda: robot.paused == "stopped")
