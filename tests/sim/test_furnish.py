from collections import Counter

import numpy as np
import pytest
import shapely
from scipy import ndimage

from covey.core.errors import InputError
from covey.sim.floor import single_room
from covey.sim.furnish import furnish
from covey.sim.furniture import load_library
from covey.sim.houses import generate_house
from covey.sim.plans import load_plan
from covey.sim.props import prop_library


def check_is_a_home(scene):
    counts = Counter(thing.category for thing in scene.objects)
    assert len(scene.objects) >= 40
    assert counts["toilet"] >= 1
    assert counts["refrigerator"] == 1
    models = Counter(category for category, _ in {(o.category, o.model_id) for o in scene.objects})
    assert sum(count > 1 for count in models.values()) >= 3
    assert sum(is_on_furniture(thing, scene) for thing in scene.objects) >= 5
    for thing in scene.objects:
        footprint = shapely.MultiPoint(thing.mesh.corners[::10, 0, :2])
        assert scene.plan.floor.buffer(0.005).contains(footprint), thing
        assert thing.box.high[2] <= 2.5, thing
    check_every_room_is_reached(scene, radius_m=0.22)


def is_on_furniture(thing, scene):
    underfoot = np.array([*thing.box.xy, thing.box.low[2] - 0.02])
    return any(other.box.contains(underfoot) for other in scene.objects)


def check_every_room_is_reached(scene, radius_m):
    x0, y0, x1, y1 = scene.plan.floor.bounds
    grid = np.stack(np.meshgrid(np.arange(x0, x1, 0.05), np.arange(y0, y1, 0.05)), axis=-1)
    clearance_m = scene.clearances_m(grid.reshape(-1, 2), 1.0, 0.3).reshape(grid.shape[:2])
    islands, _ = ndimage.label(clearance_m >= radius_m, np.ones((3, 3)))
    reached = grid[islands == 1 + np.bincount(islands.ravel())[1:].argmax()]
    for room in scene.plan.rooms:
        assert shapely.contains_xy(room.outline, reached).any(), (scene.plan.name, room.kind)


@pytest.fixture(scope="module")
def furniture():
    library = load_library()
    if library is prop_library():
        pytest.skip("the furniture cannot be had")
    return library


@pytest.mark.parametrize("seed", range(4))
def test_props_furnish_a_generated_house(seed):
    check_is_a_home(furnish(generate_house(seed), prop_library(), seed))


def test_props_furnish_every_real_plan(public_data):
    for seed, path in enumerate(sorted((public_data / "plans").glob("*.json"))):
        check_is_a_home(furnish(load_plan(path), prop_library(), seed))


def test_the_furniture_fills_the_smallest_real_plans(public_data, furniture):
    plans = [load_plan(path) for path in sorted((public_data / "plans").glob("*.json"))]
    for seed, plan in enumerate(sorted(plans, key=lambda plan: plan.floor.area)[:3]):
        check_is_a_home(furnish(plan, furniture, seed))


def test_the_tuning_part_is_two_thirds_and_furnishes_a_house_alone(furniture):
    part = furniture.tuning_part()
    assert len(furniture.categories) >= 50
    assert len(part.models) / len(furniture.models) == pytest.approx(2 / 3, abs=0.01)
    scene = furnish(generate_house(0), part, 0)
    check_is_a_home(scene)
    assert {thing.model_id for thing in scene.objects} <= {model.id for model in part.models}


def test_a_seed_repeats_its_scene():
    first, again, other = (furnish(generate_house(0), prop_library(), seed) for seed in (1, 1, 2))
    assert first.objects == again.objects != other.objects


def test_a_plan_too_small_for_the_essentials_is_bad_input():
    with pytest.raises(InputError, match="no room for a toilet"):
        furnish(single_room(1, 0.6), prop_library(), 0)
