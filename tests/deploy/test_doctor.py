"""`covey doctor`, against a ROS 2 robot on real Zenoh that stands in the box room."""

import asyncio
import json
import socket
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
import tomli_w
from typer.testing import CliRunner

from covey.agent.config import Team
from covey.agent.loading import load_config
from covey.agent.team_link import connect_team
from covey.cli.main import app
from covey.comms.authority import make_team
from covey.comms.keys import load_keys
from covey.comms.replica import Replica
from covey.core.errors import InputError
from covey.core.geometry import IDENTITY, Pose
from covey.core.sensors import Camera
from covey.deploy import doctor
from covey.deploy.doctor import timing
from covey.deploy.doctor.models import check_models, judge_speed
from covey.deploy.doctor.team import check_team
from covey.deploy.ros import composing, messages
from covey.deploy.ros.dialects import Bridge, RmwZenoh
from covey.deploy.ros.node import Node
from covey.deploy.ros.session import router
from tests.deploy import rover
from tests.deploy.room import LENS, render

STANDING, MOUNT = Pose(-1.5, -1.0, 0.4), Camera(height_m=0.6, pitch_rad=0.2)
BASE_FROM_LIDAR = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0.5], [0, 0, 0, 1]])
CAMERA = {"colour": "/camera/colour", "depth": "/camera/depth"}
LIDAR = {"points": "/points"}
ROS = {"kind": "ros2", "wait_s": 2.0, "cameras": [CAMERA], "lidars": [LIDAR]}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(work):
    done = threading.Event()
    (thread := threading.Thread(target=work, args=[done])).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def ros_robot(dialect=None, true=MOUNT, units=1000, lidar_lag_s=0.0, lidar_every=1, lacks=()):
    """Yields its address. Afterwards it checks that it was sent no command."""
    address, commands = f"tcp/127.0.0.1:{free_port()}", []
    frame = render(true.world_from_camera(STANDING), noisy=True)
    depth = (frame.depth_m * units).astype(np.float32 if units == 1 else np.uint16)
    cloud = rover.sweep(STANDING.matrix() @ BASE_FROM_LIDAR)
    mounts = {"optical": MOUNT.world_from_camera(IDENTITY), "lidar": BASE_FROM_LIDAR}
    links = [("base_link", name, pose) for name, pose in mounts.items() if name not in lacks]

    def publish(done):
        publishers, tick = {}, 0
        while not done.wait(0.05):
            now_s, tick = time.time(), tick + 1
            news = {
                "/camera/camera_info": composing.camera_info(LENS, "optical", now_s),
                "/camera/colour": composing.image(frame.rgb, "optical", now_s),
                "/camera/depth": composing.image(depth, "optical", now_s),
                "/tf": composing.transforms([("odom", "base_link", STANDING.matrix())], now_s),
            }
            if tick % lidar_every == 0:
                news["/points"] = composing.point_cloud(cloud, "lidar", now_s - lidar_lag_s)
            for topic in news.keys() - set(lacks):
                if topic not in publishers:
                    publishers[topic] = node.publisher(topic, news[topic].__msgtype__)
                publishers[topic](news[topic])

    with router(address) as session, Node(session, dialect or RmwZenoh(), "robot") as node:
        node.subscribe("/cmd_vel", messages.TWIST, commands.append)
        latch = node.publisher("/tf_static", messages.TRANSFORMS, is_latched=True)
        latch(composing.transforms(links, 0.0))
        with running(publish):
            yield address
    assert commands == []


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    """The team and the models have tests of their own."""
    monkeypatch.setattr(doctor, "check_team", lambda c, path, _: check_team(c, path, 0.1))
    monkeypatch.setattr(doctor, "check_models", lambda *_: ())


def config_in(folder, body=ROS, **tables):
    (path := folder / "r0.toml").write_text(tomli_w.dumps({"name": "r0", "body": body} | tables))
    return path


def examined(folder, body, *options):
    """By check and subject, after making sure that the exit status agrees with them."""
    arguments = ["doctor", str(config_in(folder, body)), "--json", "--watch", "1.5", *options]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    report = json.loads(result.stdout)
    failures = [each for each in report["checks"] if each["status"] == "failed"]
    assert (report["format"], report["ok"]) == (1, not failures)
    assert result.exit_code == int(bool(failures))
    assert all(each["remedy"] in result.stderr for each in failures)
    return {(each["check"], each["subject"]): each for each in report["checks"]}


def of_ros(folder, body=(), **faults):
    with ros_robot(**faults) as address:
        return examined(folder, ROS | {"connect": [address]} | dict(body))


def failed(findings):
    return {key for key, each in findings.items() if each["status"] == "failed"}


def said(finding):
    return f"{finding['detail']} {finding['remedy']}"


@pytest.mark.parametrize("dialect", [RmwZenoh(), Bridge()], ids=["rmw_zenoh", "bridge"])
def test_a_sound_robot_passes_every_check(tmp_path, dialect):
    findings = of_ros(tmp_path, {"wait_s": 30.0}, dialect=dialect)
    assert not failed(findings)
    passed = {check for (check, _), each in findings.items() if each["status"] != "skipped"}
    assert passed >= {"topics", "rate", "transforms", "depth units", "floor", "clocks", "peers"}
    assert "decoding" in passed
    assert findings["transforms", "body.cameras.0"]["detail"] == "optical in base_link in odom."
    assert findings["floor", "body.lidars.0"]["status"] == "ok"


def test_wrong_names_are_all_found_and_hide_nothing_else(tmp_path):
    cameras = [CAMERA | {"depth": "/camera/deep"}]
    findings = of_ros(tmp_path, {"cameras": cameras, "drive": "twist_stamped", "battery": "/cell"})
    assert failed(findings) == {("topics", name) for name in ("/camera/deep", "/cmd_vel", "/cell")}
    assert "Did you mean /camera/depth?" in said(findings["topics", "/camera/deep"])
    assert 'body.drive = "twist"' in said(findings["topics", "/cmd_vel"])
    assert findings["floor", "body.lidars.0"]["status"] == "ok"


def test_a_missing_link_is_named_and_a_tipped_camera_measured(tmp_path):
    findings = of_ros(tmp_path, true=Camera(height_m=0.6, pitch_rad=0.3), lacks=["lidar"])
    assert failed(findings) == {("transforms", "body.lidars.0"), ("floor", "body.cameras.0")}
    assert "lidar to base_link" in said(findings["transforms", "body.lidars.0"])
    assert "pitch_rad = 0.30" in said(findings["floor", "body.cameras.0"])


def test_units_and_rates_are_checked_even_without_a_pose(tmp_path):
    findings = of_ros(tmp_path, units=1.001, lidar_every=12, lacks=["/tf"])
    assert failed(findings) == {
        ("transforms", "base_link"),
        ("depth units", "body.cameras.0"),
        ("rate", "/points"),
    }


def test_a_sensor_on_another_clock_fails_until_it_is_stamped_on_arrival(tmp_path):
    findings = of_ros(tmp_path, lidar_lag_s=-60, lacks=["/camera/camera_info"])
    assert "s ahead of those of the pose" in said(findings["clocks", "/points"])
    assert "Nothing publishes /camera/camera_info" in said(findings["sensor", "body.cameras.0"])
    mended = {"lidars": [LIDAR | {"stamps": "arrival"}], "wait_s": 30.0}
    assert not failed(of_ros(tmp_path, mended, lidar_lag_s=-60))


def test_with_no_robot_the_rest_is_still_checked(tmp_path):
    findings = examined(
        tmp_path, ROS | {"connect": [f"tcp/127.0.0.1:{free_port()}"], "wait_s": 0.2}
    )
    assert failed(findings) == {("body", "")}
    assert findings["keys", ""]["status"] == "ok"


def test_a_plug_in_body_is_checked_and_never_driven(tmp_path, monkeypatch):
    rover.install_example(tmp_path, monkeypatch)
    with rover.base(lidar_height_m=0.4) as (port, commands):
        body = {"kind": "udp-rover", "address": ["127.0.0.1", port]}
        findings = examined(tmp_path, body)
    assert (failed(findings), commands) == ({("floor", "lidar 0")}, [])
    assert "height_m = 0.40" in said(findings["floor", "lidar 0"])
    assert "ConnectionRefusedError" in said(examined(tmp_path, body)["body", ""])


def test_a_mistake_in_the_config_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"r0\.toml: The key 'body\.odometery' .* 'odometry'"):
        examined(tmp_path, ROS | {"odometery": "odom"})


def team_findings(folder, listen_s=0.1, **team):
    path = config_in(folder, team=team)
    return [*check_team(load_config(path)[0], path, listen_s)]


@contextmanager
def teammate(name, listen, keys=None, signs_with=None):
    async def beat(done):
        replica = Replica(name, 1, keys=signs_with or keys)
        async with connect_team(Team(listen=[listen]), name, keys) as transport:
            opened.set()
            while not done.is_set():
                for packet in replica.poll(time.monotonic()):
                    transport.send(packet)
                heard.extend(transport.drain())
                await asyncio.sleep(0.05)

    opened, heard = threading.Event(), []
    with running(lambda done: asyncio.run(beat(done))):
        assert opened.wait(30)
        yield
    assert heard == [], "the doctor only listens"


def test_keys_are_checked(tmp_path):
    make_team(tmp_path / "keys", "covey", ["r0", "r1"])
    beyond = {"connect": ["tcp/robot.invalid:7450"]}  # refused from the text alone
    for team in ({"keys": "keys/r1"}, {"keys": "nowhere"}, beyond):
        assert [each.status for each in team_findings(tmp_path, **team)] == ["failed", "skipped"]
    assert team_findings(tmp_path, insecure=True)[0].status == "warning"


def test_a_teammate_is_heard_only_with_its_teams_keys(tmp_path):
    for team in ("ours", "theirs"):
        make_team(tmp_path / team, "covey", ["r0", "r1"])
    address = f"tls/127.0.0.1:{free_port()}"
    with teammate("r1", address, load_keys(tmp_path / "ours" / "r1")):
        keys, peers = team_findings(tmp_path, 3, keys="ours/r0", connect=[address])
        assert (keys.status, peers.status, peers.detail) == ("ok", "ok", "It hears r1.")
        _, peers = team_findings(tmp_path, 1, keys="theirs/r0", connect=[address])
        assert (peers.status, "authority.pem" in peers.remedy) == ("warning", True)


def test_a_teammate_that_cannot_be_understood_fails(tmp_path):
    make_team(tmp_path / "keys", "covey", ["r1"])
    address = f"tcp/127.0.0.1:{free_port()}"
    with teammate("r1", address, signs_with=load_keys(tmp_path / "keys" / "r1")):
        _, peers = team_findings(tmp_path, 3, connect=[address])
    assert (peers.status, "this robot has no keys" in peers.detail) == ("failed", True)


def test_its_port_may_be_taken_by_its_own_agent_but_by_nothing_else(tmp_path):
    make_team(tmp_path / "keys", "covey", ["r0"])
    address = f"tls/127.0.0.1:{free_port()}"
    with teammate("r0", address, load_keys(tmp_path / "keys" / "r0")):
        _, peers = team_findings(tmp_path, 3, keys="keys/r0", listen=[address])
    assert (peers.status, "agent is running" in peers.detail) == ("ok", True)
    with socket.create_server(("127.0.0.1", 0)) as other:
        _, peers = team_findings(tmp_path, listen=[f"tcp/127.0.0.1:{other.getsockname()[1]}"])
    assert (peers.status, "cannot listen" in peers.detail) == ("failed", True)


def test_missing_models_fail_and_are_not_fetched(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    path = config_in(tmp_path, perception={"device": "cpu"})
    models, speed = check_models(load_config(path)[0], path)
    assert (models.status, speed.status) == ("failed", "skipped")
    assert f"covey models fetch {path}" in models.remedy
    assert not (tmp_path / "cache").exists()


@pytest.mark.models
def test_the_real_detector_is_timed(tmp_path):
    from covey.models.fetch import prepare_models

    prepare_models()
    path = config_in(tmp_path, perception={"device": "cpu", "threads": 1})
    models, speed = check_models(load_config(path)[0], path)
    assert (models.status, "owlvit" in models.detail) == ("ok", True)
    assert float(speed.detail.split()[0]) > 0.01, "it skipped the image"


def test_slow_inference_is_met_with_a_speed_that_suits_it():
    assert judge_speed(0.5, 0.5).status == "ok"
    assert "max_speed_mps = 0.25" in judge_speed(4.0, 0.5).remedy


@pytest.mark.parametrize(("took_s", "status"), [(0.03, "ok"), (0.12, "warning"), (0.2, "failed")])
def test_decoding_that_would_make_depth_stale_is_found(took_s, status, monkeypatch):
    spent_s = []
    clock = SimpleNamespace(monotonic=lambda: sum(spent_s), sleep=spent_s.append)
    monkeypatch.setattr(timing, "time", clock)
    assert timing.check_decoding(lambda: clock.sleep(took_s) or "a reading").status == status
    assert timing.check_decoding(lambda: None).status == "skipped"
