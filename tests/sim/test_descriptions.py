import pytest
import shapely

from covey.core.geometry import Pose
from covey.sim.descriptions import may_look_alike, neighbour_description
from covey.sim.floor import Room, assemble_plan, single_room
from covey.sim.furnish import furnish
from covey.sim.houses import generate_house
from covey.sim.naming import objects_meant
from covey.sim.props import prop_library
from covey.sim.scene import Scene

PROPS = prop_library()
GREEN, RED = PROPS.pick("chair", "green"), PROPS.pick("chair", "red")
FRIDGE = PROPS.pick("refrigerator")
BY_THE_FRIDGE = [(GREEN, Pose(2, 2.8, 0)), (FRIDGE, Pose(2, 2, 0))]


def first_described(*placements, plan=None):
    scene = Scene.arranged(plan or single_room(9, 9), placements)
    return neighbour_description(scene.objects[0], scene)


@pytest.mark.parametrize(
    ("others", "text"),
    [
        ([(GREEN, Pose(7, 7, 0))], "the green chair beside the refrigerator"),
        ([(RED, Pose(7, 7, 0))], "the chair beside the refrigerator"),  # green would give it away
        ([(GREEN, Pose(7, 7, 0)), (RED, Pose(2, 1, 0))], "the green chair beside the refrigerator"),
        ([(GREEN, Pose(3.8, 2, 0))], None),  # 1.2 m off, which some would call beside it
        ([(GREEN, Pose(7, 7, 0)), (FRIDGE, Pose(7, 6, 0))], None),
    ],
)
def test_a_neighbour_must_tell_the_thing_from_every_distractor(others, text):
    assert first_described(*BY_THE_FRIDGE, *others) == text


def test_nothing_is_beside_what_is_behind_a_wall():
    rooms = [Room("room", shapely.box(0, 0, 9, 9))]
    plan = assemble_plan("walled", rooms, [shapely.box(0, 2.42, 6, 2.52)])
    assert first_described(*BY_THE_FRIDGE, plan=plan) is None


def test_a_thing_is_on_what_holds_it_up_and_not_on_what_it_hangs_over():
    vase, table = PROPS.pick("vase"), PROPS.pick("dining table")
    rest = [(table, Pose(2, 2, 0)), (vase, Pose(7, 7, 0))]
    on = first_described((vase, Pose(2, 2, 0), table.height_m), *rest)
    assert on == f"the {vase.look} vase on the dining table"
    assert first_described((vase, Pose(2, 2, 0), table.height_m + 0.4), *rest) is None


def test_close_shades_tell_nothing_apart():
    assert may_look_alike("cream", "white and blue")
    assert may_look_alike("dark grey", "black leather")
    assert not may_look_alike("light wooden", "light blue")


def test_each_description_in_a_house_means_its_thing_alone():
    scene = furnish(generate_house(2), PROPS, 2)
    described = {thing: neighbour_description(thing, scene) for thing in scene.objects}
    meant = {thing: objects_meant(text, scene.objects) for thing, text in described.items() if text}
    assert len(meant) >= 3
    assert all(found == (thing,) for thing, found in meant.items())
