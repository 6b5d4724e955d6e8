"""What is beyond a limit of docs/files.md is refused by that limit, and a large building is not."""

import json

import numpy as np
import pytest
from PIL import Image

from covey.agent.loading import load_config
from covey.core.errors import InputError
from covey.deploy.known_objects import read_setting
from covey.deploy.recordings import open_recording
from covey.deploy.trials.truth import read_truth
from covey.language.automata.documents import read_plan
from covey.sim.buildings import read_building
from covey.sim.plans import load_plan
from tests.deploy.room import write_frames, write_tum
from tests.sim.test_plans import ring

ROBOT = 'name = "r0"\nbody.port = 9\n'
CHAIR = {"label": "chair", "center": [0, 0, 0], "size": [1, 1, 1]}
FREE, UNKNOWN = 254, 205
TURNS = np.linspace(0, 2 * np.pi, 501, endpoint=False)
CIRCLE = (5 * np.column_stack([np.cos(TURNS), np.sin(TURNS)])).tolist()
HUGE_PGM = b"P5\n20000 20000\n255\n"  # with no pixels, so a refusal can only be by its header


def plan(poly, **others):
    return json.dumps({"areas": [{"type": "room", "poly": poly}], **others})


def write_map(folder, grey, resolution):
    Image.fromarray(grey.astype(np.uint8)).save(folder / "map.pgm")
    (folder / "map.yaml").write_text(f"image: map.pgm\nresolution: {resolution}\n")
    return folder / "map.yaml"


@pytest.mark.parametrize(
    ("name", "read", "limit"),
    [
        ("robot.toml", load_config, "1 MB"),
        ("errand.toml", read_plan, "1 MB"),
        ("flat.json", load_plan, "1 MB"),
        ("map.yaml", load_plan, "16 kB"),
        ("objects.json", read_setting, "8 MB"),
        ("truth.csv", read_truth, "1 MB"),
        ("home.glb", read_building, "1 GB"),
    ],
)
def test_too_many_bytes(tmp_path, name, read, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(2**31)  # sparse
    with pytest.raises(InputError, match=f"{name} is over {limit}"):
        read(tmp_path / name)


TOO_MUCH = {
    "nested over 64 deep": ("r.toml", load_config, "a = " + "[" * 5000 + "]" * 5000),
    "is nested over 64": ("o.json", read_setting, "[" * 65 + "]" * 65),
    "goals has over 100 ": ("r.toml", load_config, ROBOT + '[[goals]]\nfind = "a"\n' * 101),
    "at most 1,000 corners": ("r.toml", load_config, f"{ROBOT}safety.zones.keep_in=[{CIRCLE * 2}]"),
    "over 10,000 objects": ("o.json", read_setting, json.dumps({"objects": [CHAIR] * 10_001})),
    "8000 m across, outside 1 to 300 m": ("p.json", load_plan, plan(ring(0, 0, 8000, 3000))),
    "over 25,000 m²": ("p.json", load_plan, plan(ring(0, 0, 200, 200))),
    "over 8,000 m²": ("p.json", load_plan, plan(ring(0, 0, 90, 90))),
    "over 500 corners": ("p.json", load_plan, plan(CIRCLE)),
    "crosses itself over 20 times": ("p.json", load_plan, plan(CIRCLE[::4] + CIRCLE[2::4])),
    'over 1,000 "doors"': ("p.json", load_plan, plan(ring(0, 0, 5, 5), doors=[[]] * 1001)),
    "has an alias": ("m.yaml", load_plan, "a: &a [1, 1]\nb: [*a, *a]"),
    "over 64 deep": ("m.yaml", load_plan, "origin: " + "[" * 1000),
}


@pytest.mark.parametrize("message", TOO_MUCH)
def test_too_much_in_few_bytes(tmp_path, message):
    name, read, text = TOO_MUCH[message]
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


@pytest.mark.parametrize("header", [HUGE_PGM, b"P5\n9000 9000\n255\n"])
def test_a_huge_picture_is_refused_before_it_is_decoded(tmp_path, header):
    path = write_map(tmp_path, np.zeros((1, 1)), 0.05)
    (tmp_path / "map.pgm").write_bytes(header)
    with pytest.raises(InputError, match="over 70 million pixels"):
        load_plan(path)
    (write_frames(tmp_path / "seq-01") / "frame-000000.color.png").write_bytes(header)
    with pytest.raises(InputError, match="over 70 million pixels"):
        open_recording(tmp_path / "seq-01")


@pytest.mark.parametrize(
    ("corners", "primitive", "placings"),
    [(18_000_000, {}, 1), (18_000, {"indices": 0}, 1000), (6_000_002, {"mode": 5}, 1)],
    ids=["one mesh", "one mesh placed often", "a strip"],
)
def test_too_many_triangles_are_refused_by_the_header(tmp_path, corners, primitive, placings):
    header = {
        "accessors": [{"count": corners}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, **primitive}]}],
        "nodes": [{"mesh": 0}] * placings,
    }
    (tmp_path / "home.gltf").write_text(json.dumps(header))
    with pytest.raises(InputError, match="6,000,000 triangles, which is over 5,000,000"):
        read_building(tmp_path / "home.gltf")


def pillars(side_px, apart_px):
    grey = np.full((side_px, side_px), FREE, np.uint8)
    grey[::apart_px, ::apart_px] = 0
    return grey


@pytest.mark.parametrize(
    ("side_px", "apart_px", "resolution", "message"),
    [
        (400, 100, 1, "400 m across"),
        (4200, 5000, 0.005, "over 17 million pixels"),
        (1000, 500, 0.1, "over 8,000 m²"),
        (300, 4, 0.1, "over 5,000 separate obstacles"),
        (500, 12, 0.1, "over 1,000 rooms"),
    ],
)
def test_a_floor_that_is_too_much(tmp_path, side_px, apart_px, resolution, message):
    with pytest.raises(InputError, match=message):
        load_plan(write_map(tmp_path, pillars(side_px, apart_px), resolution))


def test_a_margin_of_unknown_does_not_count(tmp_path):
    grey = np.full((4000, 4000), UNKNOWN, np.uint8)
    grey[1970:2000, 2000:2080] = FREE
    floor = load_plan(write_map(tmp_path, grey, 0.1)).floor
    assert floor.bounds == pytest.approx((200, 200, 208, 203))


def test_a_building_of_four_times_the_willow_office(tmp_path, public_data):
    grey = np.tile(Image.open(public_data / "willow" / "willow-2010-02-18-0.10.pgm"), (1, 4))
    grey[290:305, 100:-100] = FREE  # a corridor that joins them
    plan = load_plan(write_map(tmp_path, grey, 0.1))
    assert plan.floor.area > 4 * 1030
    assert len(plan.rooms) > 250


@pytest.mark.parametrize(
    ("line", "count", "message"),
    [("1 a.png\n", 100_001, "over 100,000 frames"), ("\n", 1_000_001, "over 1,000,000 lines")],
)
def test_a_recording_that_is_too_long(tmp_path, line, count, message):
    (write_tum(tmp_path) / "rgb.txt").write_text(line * count)
    with pytest.raises(InputError, match=message):
        open_recording(tmp_path)
