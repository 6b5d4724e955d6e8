import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from mcap.writer import Writer
from rosbags.rosbag2 import StoragePlugin

from covey.core.errors import InputError
from covey.deploy.recordings import Choices, open_recording
from covey.deploy.replay import survey
from tests.deploy.room import LENS, PINHOLE, render, walk, write_tum
from tests.deploy.ros import (
    OPTICAL,
    base_poses,
    image,
    in_order,
    info,
    odometry,
    robot_topics,
    tf,
    write_bag,
)
from tests.scripted import BlindWorker

COLOUR, DEPTH, INFO, *_ = robot_topics()


def bag(tmp_path, **changes):
    """None leaves a topic out."""
    topics = robot_topics() | changes
    return write_bag(tmp_path / "walk", {name: each for name, each in topics.items() if each})


def assert_is_the_walk(recording, world_from_odom=None):
    assert len(recording) == 5
    for number, frame in enumerate(recording):
        true = render(walk(number / 2), world_from_odom)
        assert frame.intrinsics == LENS
        np.testing.assert_array_equal(frame.rgb, true.rgb)
        np.testing.assert_allclose(frame.depth_m, true.depth_m, atol=0.001)
        np.testing.assert_allclose(frame.world_from_camera, true.world_from_camera, atol=1e-5)


@pytest.mark.parametrize("storage", StoragePlugin)
def test_a_bag_and_a_folder_of_the_same_frames_give_the_same_map(tmp_path, storage):
    sources = (
        open_recording(write_bag(tmp_path / "bag", robot_topics(), storage)),
        open_recording(write_tum(tmp_path / "folder", 1000), PINHOLE, 1000),
    )
    assert_is_the_walk(sources[0])
    one, other = ({*map(tuple, survey(each, [], BlindWorker()).voxels)} for each in sources)
    assert len(one) > 5000
    assert len(one ^ other) < len(one) / 1000  # the folder's poses are rounded to a micrometre
    assert sources[0].notes == [f"Using {COLOUR} and {DEPTH}, in the frame odom."]


@pytest.mark.parametrize("storage", StoragePlugin)
def test_a_lone_file_opens_with_its_name_in_capitals(tmp_path, storage):
    folder = write_bag(tmp_path / "bag", robot_topics(), storage)
    (folder / "metadata.yaml").unlink()
    [path] = folder.iterdir()
    for given in path.rename(path.with_name(path.name.upper())), folder:
        assert_is_the_walk(open_recording(given))


def test_a_lone_mcap_file_from_the_formats_own_writer_opens(tmp_path):
    with (tmp_path / "a walk.mcap").open("wb") as file:
        writer, channels = Writer(file, chunk_size=100_000), {}
        writer.start(profile="ros2")
        for time_ns, topic, kind, cdr in in_order(robot_topics()):
            if topic not in channels:
                schema = writer.register_schema(kind, "ros2msg", b"")
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], time_ns, cdr, time_ns)
        writer.finish()
    assert_is_the_walk(open_recording(tmp_path / "a walk.mcap"))


def test_a_db3_with_no_message_definitions_or_metadata_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old_0.db3")) as db, db:  # as Foxy wrote it
        db.executescript(
            "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format,"
            " offered_qos_profiles);"
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data);"
        )
        numbers = {topic: number for number, topic in enumerate(robot_topics(), 1)}
        for time_ns, topic, kind, cdr in in_order(robot_topics()):
            row = numbers[topic], topic, kind
            db.execute("INSERT OR IGNORE INTO topics VALUES (?, ?, ?, 'cdr', '')", row)
            db.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", (row[0], time_ns, cdr))
    assert_is_the_walk(open_recording(tmp_path))


def test_odometry_stands_in_for_tf_and_floats_are_metres(tmp_path):
    floats = [(9, image(render(walk(n / 2)).depth_m, "32FC1", n / 2)) for n in range(5)]
    source = bag(tmp_path, **{"/tf": None, "/odom": base_poses(odometry), DEPTH: floats})
    assert_is_the_walk(open_recording(source))


def test_where_several_topics_or_frames_fit_they_are_listed(tmp_path):
    map_from_odom = np.eye(4) + np.eye(4, k=3) * 3
    localised = base_poses() + [(t, tf("map", "odom", map_from_odom, t)) for t in np.r_[-1:3:0.1]]
    source = bag(tmp_path, **{"/rear/depth": robot_topics()[DEPTH][:1], "/tf": localised})
    with pytest.raises(InputError, match=f"needs --depth-topic. Choose from: {DEPTH}, /rear/depth"):
        open_recording(source)
    with pytest.raises(InputError, match=r"needs --fixed-frame\. Choose from: odom, map"):
        open_recording(source, choices=Choices(depth_topic=DEPTH))
    with pytest.raises(InputError, match=f"fits --colour-topic {DEPTH}. Choose from: {COLOUR}"):
        open_recording(source, choices=Choices(colour_topic=DEPTH))
    assert_is_the_walk(open_recording(source, choices=Choices(None, DEPTH, "map")), map_from_odom)


def test_frames_in_a_gap_of_the_poses_are_left_out(tmp_path):
    gapped = [(t, each) for t, each in base_poses() if not 0.6 < t < 1.4]
    recording = open_recording(bag(tmp_path, **{"/tf": gapped}))
    assert len(recording) == 4
    assert "Left out 1 of 5 depth images, which have no pose in odom" in recording.notes[1]


def test_intrinsics_stand_in_for_camera_info(tmp_path):
    source = bag(tmp_path, **{INFO: None})
    with pytest.raises(InputError, match=f"no CameraInfo for {COLOUR}.*--intrinsics"):
        open_recording(source)
    assert_is_the_walk(open_recording(source, PINHOLE))


DEPTH_M, STATICS = render(walk(0)).depth_m, robot_topics()["/tf_static"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({DEPTH: None}, "no depth images.*Its topics are: /camera/color/camera_info"),
        ({COLOUR: [(0, image(np.ones((2, 2), "u1"), "bayer_rggb8"))]}, "encoding is 'bayer_rggb8'"),
        ({"/tf": None}, "does not say how the camera moves: its frames end at base_link"),
        ({"/tf_static": STATICS[1:]}, "end at mast .camera_optical in mast; others: base_link"),
        ({"/tf_static": [*STATICS, (0, tf("arm", "mast", np.eye(4)))]}, "mast has several parents"),
        ({"/tf_static": [*STATICS, (0, tf(OPTICAL, "odom", np.eye(4)))]}, "form a loop"),
        ({DEPTH: [(0, image(DEPTH_M, "32FC1", frame="ir"))]}, "missing between ir and odom"),
        ({DEPTH: [(0, image(DEPTH_M, "32FC1", 500))]}, "by one clock"),
        ({DEPTH: [(0, image(DEPTH_M * 1000, "32FC1"))]}, "Set --depth-scale"),
        ({DEPTH: [(0, image(DEPTH_M, "32FC1")), (1, image(DEPTH_M[1:], "32FC1", 1))]}, "size"),
        ({INFO: [(0, info(replace(LENS, fx=0.0)))]}, "no calibration"),
        ({INFO: [(0, info(replace(LENS, height=90)))]}, "at the size that it publishes"),
        ({INFO: [(0, info(model="omni", d=[0.3]))]}, "distortion model is 'omni'"),
    ],
)
def test_a_bag_that_cannot_be_used_is_explained(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        open_recording(bag(tmp_path, **changes))


@pytest.mark.parametrize("storage", StoragePlugin)
def test_a_damaged_bag_is_refused_with_a_remedy_or_read(tmp_path, storage):
    source = write_bag(tmp_path / "walk", robot_topics(), storage)
    (file,) = source.glob("walk*")
    whole, chance = file.read_bytes(), np.random.default_rng(0)
    for size in (0, 5, 300, len(whole) // 2):
        file.write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"cannot be read.*mcap recover"):
            open_recording(source)
    refused = 0
    for start in (*chance.integers(0, 9000, 30), *chance.integers(-9000, -40, 30)):
        file.write_bytes(whole[:start] + chance.bytes(40) + whole[start + 40 :])
        try:
            list(open_recording(source))
        except InputError:
            refused += 1
    assert refused


def test_options_for_bags_are_refused_for_a_folder(tmp_path):
    with pytest.raises(InputError, match="is no ROS 2 bag"):
        open_recording(write_tum(tmp_path), choices=Choices(fixed_frame="map"))
