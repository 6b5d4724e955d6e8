import errno
import os
import signal
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
from mcap.reader import make_reader
from rosbags.rosbag2 import Reader

from covey.agent.config import Record
from covey.core.camera import Intrinsics
from covey.core.errors import InputError
from covey.core.geometry import Pose
from covey.core.robot import Chassis
from covey.core.sensors import Camera, Eye, Lidar, Observation, Rig, Scan
from covey.deploy.recordings import open_recording
from covey.deploy.recordings.part_writing import PartWriter
from covey.deploy.replay import survey
from covey.deploy.replay_files import write_survey
from covey.deploy.ros import recorder
from covey.deploy.ros.recorder import recording
from covey.mapping.voxel_map import VoxelMap
from tests.deploy.room import LENS, ROOM, START_S, camera, render, walk
from tests.deploy.rover import sweep
from tests.scripted import BlindWorker

REAR_LENS = Intrinsics.from_fov(80, 64, 1.4)
RIG = Rig((Eye(Camera(), LENS), Eye(Camera(yaw_rad=3.0), REAR_LENS)), (Lidar(),))
CHASSIS = Chassis(length_m=0.5, width_m=0.3, height_m=0.6)


def observation(number, lidar=False):
    time_s = START_S + number / 2
    front = replace(render(walk(number % 5 / 2), noisy=True), taken_s=time_s)
    front.depth_m[:4], front.depth_m[4:8] = np.nan, np.inf
    rear = render(camera(0.0, 0.1 * (number % 5), 3.0), lens=REAR_LENS)
    mount = Pose(-0.5, 0.1, 0.3).matrix()
    mount[2, 3] = 0.5
    scans = (Scan(sweep(mount, seed=number), mount, time_s + 0.02),) if lidar else ()
    frames = front, replace(rear, taken_s=time_s + 0.01, eye=1)
    return Observation(time_s, Pose(0, 0, 0), frames, scans, battery=0.5)


class Played:
    def __init__(self, observations, rig=RIG):
        self.rig, self._left = rig, iter(observations)

    def observe(self):
        return next(self._left, None)


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """So that a loaded machine loses nothing."""
    monkeypatch.setattr(recorder, "_CLOSING_S", 60)
    monkeypatch.setattr(recorder, "_MOST_WAITING", 100)


def record(folder, observations, rig=RIG, robot="r0", **settings):
    with recording(Played(observations, rig), folder, robot, Record(**settings), CHASSIS) as driver:
        assert list(iter(driver.observe, None)) == observations
    return folder / f"{robot}-0001"


def numbers_in(run):
    return [round(2 * (frame.taken_s - START_S)) for frame in open_recording(run) if not frame.eye]


def test_a_recording_gives_the_same_map_as_the_frames_that_went_in(tmp_path):
    observations = [observation(number) for number in range(5)]
    opened, direct = open_recording(record(tmp_path, observations)), VoxelMap("r0", 5.0)
    frames = [frame for each in observations for frame in each.frames]
    for frame, replayed in zip(frames, opened, strict=True):
        direct.integrate(frame)
        assert (replayed.eye, replayed.intrinsics) == (frame.eye, frame.intrinsics)
        np.testing.assert_array_equal(replayed.depth_m, frame.depth_m)
        assert abs(replayed.rgb.astype(int) - frame.rgb).mean() < 2
    voxels = {*map(tuple, survey(opened, [], BlindWorker()).voxels)}
    assert len(voxels) > 5000
    assert voxels == {*map(tuple, direct.occupied_points())}


def test_a_lidar_maps_and_gives_a_plain_camera_its_depth(tmp_path):
    plain, lidar = Camera(height_m=0.4, has_depth=False), Lidar(forward_m=0.2, lowest_rad=-1.05)
    rig = Rig((Eye(plain, LENS), Eye(plain, REAR_LENS)), (lidar,))
    tail, observations = np.array([[-0.4, 0.0, -0.05]] * 20, np.float32), []
    for number in range(4):
        pose, time_s = Pose(-0.6, 0.2 * number, 3.0), START_S + number
        mount = (pose @ Pose(0.2, 0, 0)).matrix()
        mount[2, 3] = lidar.height_m
        scan = Scan(np.vstack([sweep(mount, 20_000, number), tail]), mount, time_s)
        frames = [render(plain.world_from_camera(pose), lens=lens) for _, lens in rig.eyes]
        frames = [replace(each, taken_s=time_s, eye=eye) for eye, each in enumerate(frames)]
        observations.append(Observation(time_s, pose, tuple(frames), (scan,)))
    run = record(tmp_path, observations, rig)
    surveyed = survey(open_recording(run), [], BlindWorker())

    from_the_room_m = np.minimum(abs(surveyed.voxels - ROOM.low), abs(surveyed.voxels - ROOM.high))
    assert len(surveyed.voxels) > 5000
    assert from_the_room_m.min(axis=1).max() < 0.08, "the robot's own tail is not mapped"
    replayed = next(iter(surveyed.recording))
    assert np.isnan(replayed.depth_m).all()
    errors_m = abs(surveyed.with_depth(replayed).depth_m - observations[0].frames[0].depth_m)
    assert (errors_m < 0.15).mean() > 0.5
    write_survey(tmp_path, surveyed, run)
    assert (tmp_path / "overview.png").exists()


def test_other_programs_read_its_files(tmp_path):
    (part,) = record(tmp_path, [observation(number, lidar=True) for number in range(3)]).iterdir()
    with Reader(part) as bag:
        counts = {topic: each.msgcount for topic, each in bag.topics.items()}
    assert counts["/tf"] == counts["/covey/camera1/depth"] == counts["/covey/lidar0/points"] == 3
    with part.open("rb") as file:
        assert len([*make_reader(file, validate_crcs=True).iter_messages()]) == sum(counts.values())


def test_each_sensor_is_kept_at_the_rate_asked_for_even_if_its_clock_steps_back(tmp_path):
    observations = [observation(number) for number in (10, 11, 12, 13, 14, 0, 1, 2)]
    assert numbers_in(record(tmp_path, observations, rate_hz=1)) == [10, 12, 14, 0, 2]


def test_the_cap_holds_over_restarts_and_the_newest_is_kept(tmp_path):
    observations = [observation(number) for number in range(30)]
    other = record(tmp_path, observations[:2], robot="r0-b")
    first = record(tmp_path, observations[:4], max_mb=1)
    (first / "mine.mcap").write_text("the user's")
    record(tmp_path, observations, max_mb=1)
    assert 0.7e6 < sum(part.stat().st_size for part in tmp_path.glob("r0-0*/0*.mcap")) <= 1e6
    kept = numbers_in(tmp_path / "r0-0002")
    assert kept == list(range(30))[-len(kept) :]
    assert 5 < len(kept) < 30
    assert [path.name for path in first.iterdir()] == ["mine.mcap"]
    assert numbers_in(other) == [0, 1]


def test_a_stalled_disk_costs_observations_and_no_waiting(tmp_path, monkeypatch, caplog):
    freed, observations = threading.Event(), [observation(number) for number in range(12)]
    monkeypatch.setattr(recorder, "_MOST_WAITING", 2)
    monkeypatch.setattr(os, "fsync", lambda _: freed.wait(60))
    with recording(Played(observations), tmp_path, "r0", Record(), CHASSIS) as driver:
        assert list(iter(driver.observe, None)) == observations
        freed.set()
    kept = numbers_in(tmp_path / "r0-0001")
    assert 2 <= len(kept) <= 3
    assert f"lacks {12 - len(kept)} observations" in caplog.text


def test_it_survives_a_full_disk_and_goes_on_when_there_is_room(tmp_path, monkeypatch, caplog):
    outcomes = iter([True, True, False, False, False])

    def fsync(descriptor):
        if not next(outcomes, True):
            os.ftruncate(descriptor, os.fstat(descriptor).st_size - 1000)
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(recorder, "_RETRY_S", 0)
    monkeypatch.setattr(os, "fsync", fsync)
    run = record(tmp_path, [observation(number) for number in range(7)])
    assert numbers_in(run) == [0, 1, 5, 6]
    assert caplog.text.count("No space left") == 1
    assert len([*run.iterdir()]) == 2


def test_it_leaves_the_last_of_a_disk_free(tmp_path, monkeypatch):
    monkeypatch.setattr("covey.deploy.recordings.part_writing._LEAVE_FREE_BYTES", 2**62)
    with pytest.raises(OSError, match="nearly full"):
        PartWriter(tmp_path, "r0", 10**6, {}).write({}, 0)
    assert not [*tmp_path.rglob("*.mcap")]


def test_what_was_written_before_a_kill_replays(tmp_path):
    program = f"""
import os, pathlib, signal, time
from tests.deploy.test_recorder import *
synced, fsync = [], os.fsync
os.fsync = lambda file: synced.append(fsync(file))
played = Played(map(observation, range(4)))
with recording(played, pathlib.Path({str(tmp_path)!r}), "r0", Record(), CHASSIS) as driver:
    list(iter(driver.observe, None))
    while len(synced) < 4:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert (
        subprocess.run([sys.executable, "-c", program], timeout=120).returncode == -signal.SIGKILL
    )
    assert numbers_in(tmp_path / "r0-0001") == [0, 1, 2, 3]
    assert "0001.mcap ends early" in open_recording(tmp_path / "r0-0001").notes[1]


@pytest.mark.parametrize(
    "tail",
    [b"", bytes(200_000), np.random.default_rng(0).bytes(200_000)],
    ids=["none", "zeros", "noise"],
)
def test_a_file_torn_anywhere_by_a_power_cut_replays_up_to_the_tear(tmp_path, tail):
    (part,) = record(tmp_path, [observation(number) for number in range(4)]).iterdir()
    whole = part.read_bytes()
    with part.open("rb") as file:
        chunks = make_reader(file).get_summary().chunk_indexes
    for number, chunk in enumerate(chunks[1:], 1):
        for within in (*range(0, 60, 3), 5000, chunk.chunk_length - 9):
            part.write_bytes(whole[: chunk.chunk_start_offset + within] + tail)
            assert len(open_recording(part)) == 2 * number
    part.write_bytes(whole[:300] + tail)
    with pytest.raises(InputError, match="holds no observation"):
        open_recording(part)


def test_what_cannot_be_done_is_said(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"record\.folder .* cannot be made"):
        record(tmp_path / "file", [])
    run = record(tmp_path, [replace(observation(0, lidar=True), frames=())], Rig((), (Lidar(),)))
    with pytest.raises(InputError, match="replay needs a camera"):
        open_recording(run)
    with pytest.raises(InputError, match="describes itself"):
        open_recording(run, depth_scale=1000)
    with pytest.raises(InputError, match=r"Did you mean .*r0-0001"):
        open_recording(tmp_path)
