"""The referee's truth for commands, in two rooms with a wall between them at x = 5."""

import math

import pytest
import shapely

from covey.coordination.notes import Claim
from covey.core.geometry import Pose
from covey.language.command import Command, Script
from covey.language.query import Query, Suited, Thing
from covey.language.understanding import understand
from covey.sim.episodes import Episode
from covey.sim.floor import Room, assemble_plan
from covey.sim.meanings import meaning_of
from covey.sim.moving import taken_away
from covey.sim.props import prop_library
from covey.sim.referee import Referee
from covey.sim.render import Renderer
from covey.sim.scene import Scene

VANTAGE = Pose(2.5, 0.6, math.pi / 2)
RED, BLUE, TABLE, FRIDGE = range(4)


@pytest.fixture(scope="module")
def scene():
    outlines = {
        "living_room": (0, 0, 4.94, 6),
        "kitchen": (5.06, 0, 9, 6),
        "room": (4.9, 5, 5.1, 6),
    }
    plan = assemble_plan("two", [Room(kind, shapely.box(*at)) for kind, at in outlines.items()])
    pick = prop_library().pick
    things = [
        (pick("chair", "red"), Pose(1, 5, 0)),
        (pick("chair", "blue"), Pose(3, 5, 0)),
        (pick("dining table"), Pose(2, 2.5, 0)),
        (pick("refrigerator"), Pose(4.55, 2, math.pi)),
    ]
    return Scene.arranged(plan, things)


@pytest.fixture(scope="module")
def referee(scene):
    return Referee(scene, Renderer(scene))


def meaning(sentence, scene, vantage=VANTAGE):
    return meaning_of(understand(sentence).goal("g0", sentence), scene, vantage)


def rows(wanted, scene):
    return [scene.objects.index(thing) for thing in wanted.targets]


@pytest.mark.parametrize(
    ("sentence", "meant"),
    [
        ("head over to a chair", [RED, BLUE]),
        ("the chair that is not red", [BLUE]),
        ("the leftmost chair", [RED]),
        ("the chair nearest the fridge", [BLUE]),
        ("the green chair", []),
        ("the chair next to the sofa", []),
    ],
)
def test_every_equally_right_object_is_a_target(scene, sentence, meant):
    wanted = meaning(sentence, scene)
    assert (rows(wanted, scene), wanted.unjudged) == (meant, None)


def test_the_truth_depends_on_the_vantage_and_on_what_is_still_there(scene):
    assert rows(meaning("the leftmost chair", scene, Pose(2, 5.8, -1.6)), scene) == [BLUE]
    assert rows(meaning("a chair", taken_away(scene, scene.objects[RED])), scene) == [BLUE]


def test_a_need_is_met_by_whatever_was_understood_to_meet_it(scene):
    suited = Suited(name="sofa", fit=1), Suited(name="chair", fit=0.8)
    command = Command(readings=(Query(target=Thing(need="my legs ache", suited=suited)),))
    assert rows(meaning_of(command.goal("g0", "my legs ache"), scene, VANTAGE), scene) == [
        RED,
        BLUE,
    ]


def test_what_cannot_be_judged_is_said_so(scene):
    program = Command(readings=(), script=Script(api="objects", source="find('chair')"))
    assert "program" in meaning_of(program.goal("g0", "go"), scene, VANTAGE).unjudged
    assert "no label" in meaning("between the table and the door", scene).unjudged
    assert "which one" in meaning("the striped chair", scene).unjudged


@pytest.mark.parametrize(
    ("sentence", "right", "wrong"),
    [
        ("1.5 m in front of the fridge", [(3.05, 2), (3.05, 1.6)], [(3.05, 1.4), (6.05, 2)]),
        ("2 m from the red chair", [(1, 3), (2.4, 3.6)], [(1, 4)]),
        ("1 m above the table", [(1.35, 2.5), (2.65, 2.5)], [(2, 1.2), (3.4, 2.5)]),
        ("1 m in front of the chair", [(2, 5), (4, 5)], [(3, 4)]),
        ("0.6 m behind the fridge", [(4.7, 1.4), (4.7, 2.6)], [(5.9, 2)]),
        ("2 m behind the fridge", [(6.55, 2)], [(4.7, 1.4)]),
        ("go to the kitchen", [(5.4, 0.4), (8.5, 5.5)], [(4.5, 5.5), (3.8, 2)]),
    ],
)
def test_a_place_is_found_from_near_its_nearest_reachable_point(
    scene, referee, sentence, right, wrong
):
    wanted = meaning(sentence, scene)
    verdicts = [referee.is_found(wanted, Pose(*at, 0)) for at in (*right, *wrong)]
    assert verdicts == [True] * len(right) + [False] * len(wrong)


def test_the_best_route_ends_at_the_place(scene, referee):
    episode = Episode((VANTAGE,), (meaning("go 1.5 m to your left", scene),))
    assert referee.d_star_m(episode) == pytest.approx(1.5, abs=0.06)


def test_a_command_needs_its_claim_on_a_right_object(scene, referee):
    wanted, at = meaning("the red chair", scene), Pose(1.6, 5, 0)

    def claim_on(row):
        box = scene.objects[row].box
        where = {"pose": at, "center": box.center, "size": box.size}
        return Claim(id="c", goal_id="g0", robot="r0", time_s=0, probability=1, **where)

    assert referee.is_found(wanted, at)
    assert [referee.is_right(wanted, claim_on(row)) for row in (RED, BLUE)] == [True, False]
