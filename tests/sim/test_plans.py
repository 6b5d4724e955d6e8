import json

import numpy as np
import pytest
import shapely
from PIL import Image

from covey.core.errors import InputError
from covey.sim.geodesics import Geodesics
from covey.sim.houses import generate_house
from covey.sim.plans import load_plan
from covey.sim.scene import Scene


def ring(x0, y0, x1, y1):
    return [x0, y0, x1, y0, x1, y1, x0, y1]


def two_rooms():
    """12 m² each, either side of a 10 cm wall with a 0.8 m door. Another door leads outside."""
    return {
        "areas": [
            {"type": "KITCHEN", "poly": ring(0, 0, 4, 3)},
            {"type": "BEDROOM", "poly": ring(4.1, 0, 8.1, 3)},
        ],
        "walls": [ring(4, 0, 4.1, 3), ring(-0.3, 0, 0, 3)],
        "doors": [ring(4, 1, 4.1, 1.8), ring(-0.3, 1, 0, 2)],
        "windows": [ring(5, 3, 7, 3.3)],
    }


@pytest.fixture
def load(tmp_path):
    def load(drawing, encoding="utf-8"):
        path = tmp_path / "flat.json"
        path.write_text(drawing if isinstance(drawing, str) else json.dumps(drawing), encoding)
        return load_plan(path)

    return load


def a_robot_reaches_every_room(plan):
    reach = max(shapely.get_parts(plan.floor.buffer(-0.18)), key=shapely.area)
    return all(reach.intersects(room.outline) for room in plan.rooms)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_inner_door_is_cut_out_and_an_outer_one_stays_shut(load, encoding):
    plan = load(two_rooms(), encoding)
    assert [room.kind for room in plan.rooms] == ["kitchen", "bedroom"]
    assert plan.floor.area == pytest.approx(24.08)
    assert plan.floor.bounds == pytest.approx((0, 0, 8.1, 3))
    assert np.array(plan.shut_doors) == pytest.approx(np.array([[(0, 2), (0, 1)]]))
    assert np.array(plan.windows) == pytest.approx(np.array([[(7, 3), (5, 3)]]))
    assert shapely.contains_xy(plan.walls, [4.05, 4.05], [0.5, 1.4]).tolist() == [True, False]


def test_a_rounding_gap_is_floor_but_a_wall_as_thin_is_not(load, caplog):
    areas = [{"type": "ROOM", "poly": ring(*at)} for at in ((0, 0, 4, 3), (4.02, 0, 6, 3))]
    assert load({"areas": areas}).floor.area == pytest.approx(18)
    assert load({"areas": areas, "walls": [ring(4, 0, 4.02, 3)]}).floor.area == pytest.approx(12)
    assert "no way into the room at (5.0, 1.5)" in caplog.text


@pytest.mark.parametrize("wall_m", [0.1, 0.9])
def test_a_door_opens_though_it_stops_short_or_the_wall_is_thicker_than_it_is_wide(load, wall_m):
    drawing = two_rooms()
    drawing["areas"][1]["poly"] = ring(4 + wall_m, 0, 8, 3)
    drawing["walls"], drawing["doors"] = [], [ring(4.04, 1, 3.98 + wall_m, 1.7)]
    plan = load(drawing)
    assert len(plan.rooms) == 2
    assert a_robot_reaches_every_room(plan)


def test_a_balcony_is_outside(load):
    drawing = two_rooms()
    drawing["areas"].append({"type": "Balcony", "poly": ring(-2, 0, -0.3, 3)})
    assert load(drawing).floor.bounds[0] == pytest.approx(0)


def redrawn(drawn, turn_rad, jitter_m, shift, rng):
    cos, sin = np.cos(turn_rad), np.sin(turn_rad)

    def moved(flat):
        corners = np.reshape(flat, (-1, 2)) @ [[cos, sin], [-sin, cos]] + shift
        return (corners + rng.uniform(-jitter_m, jitter_m, corners.shape)).round(2).tolist()

    drawing = {key: [moved(each) for each in drawn[key]] for key in ("walls", "doors", "windows")}
    return drawing | {"areas": [{**area, "poly": moved(area["poly"])} for area in drawn["areas"]]}


@pytest.mark.parametrize(
    ("turn_deg", "jitter_m", "shift"),
    [(0, 0, (0, 0)), (17.3, 0.01, (-900, 850)), (45, 0.02, (2_683_000, 1_247_000))],
)
def test_the_referee_reaches_every_room_of_the_real_plans_however_they_are_drawn(
    load, public_data, turn_deg, jitter_m, shift
):
    rng = np.random.default_rng(0)
    for path in sorted((public_data / "plans").glob("*.json")):
        drawn = json.loads(path.read_text())
        plan = load(redrawn(drawn, np.radians(turn_deg), jitter_m, shift, rng))
        drawn_m2 = sum(shapely.Polygon(np.reshape(a["poly"], (-1, 2))).area for a in drawn["areas"])
        assert len(plan.rooms) == len(drawn["areas"]), path.name
        assert plan.floor.area == pytest.approx(drawn_m2, rel=0.03), path.name
        assert plan.shut_doors, path.name
        places = Geodesics(Scene(plan)).xy
        assert all(shapely.contains_xy(room.outline, places).any() for room in plan.rooms), path


def test_a_plan_on_a_national_grid_is_measured_from_its_own_corner(load, caplog):
    plan = load(redrawn(two_rooms(), 0, 0, (2_683_000.25, 1_247_000.5), np.random.default_rng(0)))
    assert plan.floor.bounds == pytest.approx((0.25, 0.5, 8.35, 3.5), abs=1e-6)
    assert len(plan.doorways) == len(plan.windows) == 1
    assert "(2683000, 1247000)" in caplog.text


def test_a_robot_reaches_every_room_of_a_real_laser_map(public_data):
    plan = load_plan(public_data / "willow" / "willow-2010-02-18-0.10.yaml")
    assert 900 < plan.floor.area < 1200
    assert a_robot_reaches_every_room(plan)


@pytest.mark.parametrize(
    ("drawing", "message"),
    [
        ("", "not JSON"),
        ('{"areas": [\n', "line 2"),
        ([], 'no "areas"'),
        ({"areas": 3}, '"areas" is not a list'),
        ({"areas": [{"type": "ROOM"}]}, r'areas\[0\] lacks a "type" or "poly"'),
        ({"areas": [{"type": "KITCHN", "poly": ring(0, 0, 3, 3)}]}, "Did you mean 'kitchen'"),
        ({"areas": [{"type": "ROOM", "poly": [0, 0, 3, 0, 3]}]}, "poly is not a polygon"),
        ({"areas": [{"type": "ROOM", "poly": ring(0, 0, 3, None)}]}, "poly is not a polygon"),
        ({"areas": [{"type": "ROOM", "poly": ring(0, 0, 3, 0)}]}, "no indoor area"),
        ({"areas": [{"type": "ROOM", "poly": ring(0, 0, 4000, 3000)}]}, "in metres"),
        ({**two_rooms(), "walls": [ring(0, 0, 1, 1), "north"]}, r"walls\[1\] is not a polygon"),
        ({**two_rooms(), "walls": [ring(-1, -1, 9, 4)]}, "no floor outside its walls"),
        ({"areas": two_rooms()["areas"], "Door": []}, 'Did you mean "doors"'),
    ],
)
def test_a_malformed_plan_names_the_file_and_the_cause(load, drawing, message):
    with pytest.raises(InputError, match=message) as raised:
        load(drawing)
    assert "flat.json" in str(raised.value)


def test_a_missing_plan_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        load_plan(tmp_path / "none.json")


def test_a_ros_map_becomes_rooms_in_its_own_frame(tmp_path):
    grey = np.full((60, 100), 205, np.uint8)
    grey[10:40, 10:91] = 254
    grey[10:40, 50] = 0
    grey[20:29, 50] = 254
    Image.fromarray(grey).save(tmp_path / "map.pgm")
    path = tmp_path / "map.yaml"
    path.write_text("image: map.pgm\nresolution: 0.1\norigin: [-1, -2, 0]\nfree_thresh: 0.25\n")
    plan = load_plan(path)
    assert plan.floor.bounds == pytest.approx((0, 0, 8.1, 3), abs=0.01)
    assert [room.outline.area for room in plan.rooms] == pytest.approx([12, 12], abs=0.5)
    assert a_robot_reaches_every_room(plan)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no keys"),
        ("image: [", "not YAML"),
        ("image: map.pgm", "resolution"),
        ("image: gone.pgm\nresolution: 0.1", r"gone\.pgm, which cannot be read"),
    ],
)
def test_a_malformed_ros_map_names_the_cause(tmp_path, text, message):
    (tmp_path / "map.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_plan(tmp_path / "map.yaml")


@pytest.mark.parametrize("seed", [302, 390, 435, 5730717208505821376])
def test_slanted_rooms_that_share_an_edge_are_all_kept(seed, caplog):
    assert a_robot_reaches_every_room(generate_house(seed))
    assert not caplog.records


def test_generated_houses_are_whole_varied_and_repeatable(caplog):
    plans = [generate_house(seed) for seed in range(40)]
    for plan in plans:
        assert 60 <= plan.floor.area <= 110
        assert {"bathroom", "bedroom", "kitchen"} <= {room.kind for room in plan.rooms}
        assert len(plan.shut_doors) == 1
        assert a_robot_reaches_every_room(plan)
    assert not caplog.records
    assert len({len(plan.rooms) for plan in plans}) >= 3
    assert generate_house(3).floor.equals(plans[3].floor)
