import re

import numpy as np
import pytest
from PIL import Image

from covey.core.errors import InputError
from covey.deploy.recordings import open_recording
from tests.deploy.room import LENS, PINHOLE, START_S, render, walk, write_frames, write_tum

MATRIX = "1.3e+02\t 0.0e+00\t 8.05e+01\t\n0 131 59\n0 0 1\n"


@pytest.fixture
def tum(tmp_path):
    return write_tum(tmp_path / "walk")


@pytest.fixture
def scene(tmp_path):
    return write_frames(tmp_path / "scene" / "seq-01")


def edit(path, change):
    path.write_bytes(change(path.read_text()).encode())


def resize(paths, size):
    for path in paths:
        Image.open(path).resize(size, Image.Resampling.NEAREST).save(path)


def assert_shows_the_walk(recording, times_s=(0, 0.5, 1, 1.5, 2)):
    assert len(recording) == len(times_s)
    for frame, time_s in zip(recording, times_s, strict=True):
        truth = render(walk(time_s))
        assert frame.intrinsics == LENS
        assert frame.depth_m.dtype == np.float32
        np.testing.assert_allclose(frame.world_from_camera, truth.world_from_camera, atol=1e-4)
        np.testing.assert_allclose(frame.depth_m, truth.depth_m, atol=1e-3)
        assert abs(frame.rgb.astype(int) - truth.rgb).mean() < 2


def test_tum_streams_are_associated_and_poses_interpolated(tum):
    recording = open_recording(tum, PINHOLE)
    assert_shows_the_walk(recording)
    assert recording.notes == ["Assuming 5000 depth units a metre. Set others with --depth-scale."]


def test_tum_frames_without_a_pose_or_a_colour_image_are_left_out(tum):
    def lose_the_camera(text):
        header, *rows = text.splitlines()
        kept = [row for row in rows if not 0.7 < float(row.split()[0]) - START_S < 1.3]
        lost = [f"{START_S + 1} nan nan nan nan nan nan nan", f"{START_S + 1.01} 0 0 0 0 0 0 0"]
        return "\n".join([header, *kept, *lost])

    edit(tum / "groundtruth.txt", lose_the_camera)
    edit(tum / "rgb.txt", lambda text: re.sub(".*rgb/4.png", "", text))
    recording = open_recording(tum, PINHOLE, 5000)
    assert_shows_the_walk(recording, (0, 0.5, 1.5))
    assert [note[:15] for note in recording.notes] == ["Left out 1 of 5"] * 2


SPELLINGS = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("/", "\\"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "commas under a bare header": lambda text: text.replace("# ", "").replace(" ", ", "),
    "quotes": lambda text: re.sub(r"(?m)^(\S+) (\S+png)$", r'"\1","\2"', text),
    "decimal commas": lambda text: re.sub(r"\.(?=\d)", ",", text.replace(" ", ";")),
    "comments and gaps": lambda text: text.replace(" ", "   ").replace("\n", " # so, well\n\n"),
    "unsorted and repeated": lambda text: "\n".join(2 * text.splitlines()[::-1]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_lists_are_read_however_they_were_saved(tum, spelling):
    for path in tum.glob("*.txt"):
        edit(path, SPELLINGS[spelling])
    assert_shows_the_walk(open_recording(tum, PINHOLE))


def test_a_header_that_puts_qw_first_is_obeyed(tum):
    edit(tum / "groundtruth.txt", lambda text: re.sub(r"(?m)((?: \S+){3})( \S+)$", r"\2\1", text))
    assert_shows_the_walk(open_recording(tum, PINHOLE))


@pytest.mark.parametrize(
    ("name", "comment", "fx"),
    [
        ("rgbd_dataset_freiburg1_desk", "", 517.3),
        ("renamed", "# file: 'rgbd_dataset_freiburg2_xyz.bag'\n", 520.9),
        ("fr3_office", "", 535.4),
        ("mine", "", 525.0),
    ],
)
def test_tum_intrinsics_follow_the_camera_and_the_image_size(tmp_path, name, comment, fx):
    folder = write_tum(tmp_path / name)
    edit(folder / "rgb.txt", lambda text: comment + text)
    recording = open_recording(folder)
    assert recording.intrinsics.fx == pytest.approx(fx / 4)
    assert "--intrinsics" in recording.notes[0]


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize("intrinsics_in", ["scene", "scene/seq-01"])
@pytest.mark.parametrize("given", ["scene", "scene/seq-01"])
def test_3dmatch_folders(tmp_path, suffix, intrinsics_in, given):
    write_frames(tmp_path / "scene/seq-01", suffix)
    (tmp_path / intrinsics_in / "camera-intrinsics.txt").write_text(MATRIX)
    assert_shows_the_walk(open_recording(tmp_path / given), (0, 1, 2))


def test_a_scene_is_all_of_its_sequences(scene):
    write_frames(scene.with_name("seq-02"), times_s=[0.5])
    scene.with_name("seq-03.zip").write_bytes(b"")
    (scene / "Thumbs.db").write_bytes(b"")
    recording = open_recording(scene.parent, PINHOLE)
    assert_shows_the_walk(recording, (0, 1, 2, 0.5))
    assert "2 sequences share one world frame" in recording.notes[0]


def test_7_scenes_defaults_and_its_wider_colour_camera(tmp_path):
    write_frames(tmp_path, times_s=[0])
    depth, colour = np.full((480, 640), 2000, np.uint16), np.zeros((480, 640, 3), np.uint8)
    depth[0, :2] = 0, 65535
    colour[:, 320 + 210 :] = 255  # 0.4 of the colour camera's focal length from the centre
    Image.fromarray(depth).save(tmp_path / "frame-000000.depth.png")
    Image.fromarray(colour).save(tmp_path / "frame-000000.color.png")
    [frame] = open_recording(tmp_path)
    lens = frame.intrinsics
    assert (lens.fx, lens.fy, lens.cx, lens.cy) == (585, 585, 320, 240)
    np.testing.assert_array_equal(frame.depth_m[0, :3], [np.nan, np.nan, 2.0])
    assert np.argmax(frame.rgb[240, :, 0] > 127) == 320 + 0.4 * 585


@pytest.mark.parametrize("lost", ["-INF", "nan", "-1.#INF", "1.#QNAN0", "0"])
def test_a_frame_whose_tracking_was_lost_is_left_out(scene, lost):
    (scene / "frame-000001.pose.txt").write_text(f"{lost} {lost} {lost} {lost}\n" * 4)
    recording = open_recording(scene, PINHOLE)
    assert_shows_the_walk(recording, (0, 2))
    assert recording.notes[0] == "Left out 1 of 3 frames, where tracking was lost."


@pytest.mark.parametrize("pinhole", [PINHOLE, (260.0, 262.0, 161.5, 118.5)])
def test_intrinsics_may_be_of_either_size_when_colour_is_larger_than_depth(scene, pinhole):
    resize(scene.glob("*.color.png"), (320, 240))
    frame, truth = next(iter(open_recording(scene, pinhole))), render(walk(0))
    assert frame.rgb.shape == (240, 320, 3)
    np.testing.assert_array_equal(frame.rgb[::2, ::2], truth.rgb)
    points = frame.points().reshape(120, 2, 160, 2, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(points, truth.points(), atol=2e-3)


def test_millimetres_in_a_tum_folder_are_noticed(tmp_path):
    write_tum(tmp_path, units_per_m=1000)
    with pytest.raises(InputError, match=r"looks wrong.*--depth-scale 1000\."):
        open_recording(tmp_path, PINHOLE)
    assert "--depth-scale 1000." in open_recording(tmp_path, PINHOLE, 5000).notes[0]
    assert open_recording(tmp_path, PINHOLE, 1000).notes == []


def test_inverted_poses_are_noticed(scene):
    for path in scene.glob("*.pose.txt"):
        np.savetxt(path, np.linalg.inv(np.loadtxt(path)))
    assert "camera-to-world" in open_recording(scene, PINHOLE, 1000).notes[0]


def test_a_real_kinect_recording(public_data):
    folder, pinhole = public_data / "home-rgbd", (518, 519, 325.5, 253.5)
    recording = open_recording(folder, pinhole, 1000)
    assert (len(recording), recording.notes) == (5, [])
    with pytest.raises(InputError, match=r"--depth-scale 1000\."):
        open_recording(folder, pinhole)


def append(name, line):
    return lambda folder: edit(folder / name, lambda text: text + line)


def write(name, text):
    return lambda folder: (folder / name).write_text(text)


def remove(name):
    return lambda folder: (folder / name).unlink()


def truncate(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:-200])


def blank(pattern, mode, size=(160, 120)):
    return lambda folder: [Image.new(mode, size).save(path) for path in folder.glob(pattern)]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (remove("groundtruth.txt"), "groundtruth.txt does not exist"),
        (remove("rgb/3.png"), r"rgb.txt, line 6: .*3.png does not exist"),
        (write("depth.txt", "# nothing\n"), "depth.txt has no rows"),
        (append("depth.txt", "soon depth/1.png"), "depth.txt, line 8: 'soon' is not a number"),
        (append("groundtruth.txt", "1 2 3"), "line 49: it has 3 values, not 8"),
        (append("groundtruth.txt", "1 0 0 0 1 2 3 4"), "line 49: its quaternion has length 5.48"),
        (write("groundtruth.txt", "7 0 0 0 0 0 0 1"), "runs from 7.000 to 7.000.*one clock"),
        (write("groundtruth.txt", f"{START_S} 4e6 0 0 0 0 0 1"), "origin near the building"),
        (truncate("depth/3.png"), "3.png cannot be read"),
        (write("rgb/3.png", "<html>"), "3.png cannot be read"),
        (blank("depth/*", "RGB"), "16-bit"),
        (blank("rgb/*", "I;16"), "swapped"),
        (blank("depth/*", "I;16"), "hold no readings"),
        (blank("rgb/3.png", "RGB", (80, 60)), "3.png is 80x60.*one camera"),
        (blank("rgb/*", "RGB", (192, 108)), "registered to colour"),
    ],
)
def test_a_bad_tum_folder_is_refused_with_its_cause(tum, damage, message):
    damage(tum)
    with pytest.raises(InputError, match=message):
        open_recording(tum, PINHOLE)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (remove("frame-000001.pose.txt"), "frame-000001.pose.txt is missing"),
        (write("frame-000001.pose.txt", "1 0 0\n"), "has 3 numbers"),
        (write("frame-000001.pose.txt", "1 0 0 0\n0 one 0 0"), "line 2: 'one' is not a number"),
        (write("frame-000001.pose.txt", "1 0 0 0 0 1 0 0 0 0 -1 0"), "not a rotation"),
        (write("frame-000001.pose.txt", "1 0 0 0 0 1 0 0 0 0 1 0 2 3 4 1"), "on the right"),
        (write("camera-intrinsics.txt", "130 0 0\n0 131 0\n80 59 1"), "not a camera matrix"),
        (write("camera-intrinsics.txt", "585 0 320\n0 585 240\n0 0 1"), "images of 160x120"),
        (truncate("frame-000001.color.jpg"), "color.jpg cannot be read"),
    ],
)
def test_a_bad_frame_folder_is_refused_with_its_cause(tmp_path, damage, message):
    damage(write_frames(tmp_path, "jpg"))
    with pytest.raises(InputError, match=message):
        open_recording(tmp_path)


@pytest.mark.parametrize(
    ("pinhole", "depth_scale", "message"),
    [
        (PINHOLE, 1.0, "median depth"),
        (PINHOLE, 0.0002, "median depth"),
        (PINHOLE, 0.0, "--depth-scale 0"),
        (PINHOLE, float("nan"), "--depth-scale nan"),
        ((80.5, 59, 130, 131), None, "in that order"),
        ((0.8, 1.1, 0.5, 0.5), None, "in pixels"),
        ((0, 131, 80, 59), None, "--intrinsics"),
        ((130, float("nan"), 80, 59), None, "--intrinsics"),
    ],
)
def test_bad_options_are_refused(tum, pinhole, depth_scale, message):
    with pytest.raises(InputError, match=message):
        open_recording(tum, pinhole, depth_scale)


def test_a_wrong_path_is_refused_with_a_pointer(tum):
    for path, message in (
        (tum / "nowhere", "does not exist"),
        (tum / "rgb.txt", "is a file"),
        (tum / "rgb", "not a recording"),
        (tum.parent, "Did you mean .*walk"),
    ):
        with pytest.raises(InputError, match=message):
            open_recording(path)
