"""Whole minds that run an LLM's programs, with modelled perception."""

import math
from dataclasses import replace

import pytest

from covey.coordination.notes import Correction, Failure, Sighting
from covey.coordination.programs import program_news
from covey.coordination.search import GoalStatus
from covey.core.geometry import Pose
from covey.core.goals import decode_jpeg
from covey.core.sensors import Camera
from covey.language.command import Command, Script
from covey.language.understanding import understand
from covey.sim.props import prop_library
from covey.sim.scene import Scene
from tests.agent.directing import Operator
from tests.harness import ABSENT, Team, rooms

SOFA, FRIDGE, TOILET = (-2.2, 0.0), (1.0, 2.3), (1.0, -2.3)
ROOM = (-3, -3, 3, 3)
THINGS = [
    ("sofa", Pose(*SOFA, 0)),
    ("refrigerator", Pose(*FRIDGE, -math.pi / 2)),
    ("toilet", Pose(*TOILET, math.pi / 2)),
]
START = Pose(0.6, 0, 0)


def goal_of(source, api="objects", otherwise=None, robot=None):
    readings = understand(otherwise).readings if otherwise else ()
    command = Command(readings=readings, robot=robot, script=Script(api=api, source=source))
    return command.goal("g", otherwise or "as the program says")


def returning(expression):
    return f"def answer():\n    return {expression}"


def team_for(goal, starts=(START,), scene=None, **settings):
    return Team(scene or rooms(ROOM, things=THINGS), starts, [goal], modelled=True, **settings)


def board_of(team):
    return team.minds["r0"].knowledge.board


def outcome(team, ticks=250):
    """The standing claim, once the robots agree that the search is over."""

    def is_over():
        said = {status.goals.get("g") for status in team.statuses.values()}
        return said in ({GoalStatus.FOUND}, {GoalStatus.NOT_FOUND})

    assert team.run(ticks, until=is_over)
    assert team.collisions == 0
    return board_of(team).standing("g")


def is_at(claim, point):
    return math.dist(claim.box.xy, point) < 0.6 and math.dist(claim.made_at.xy, point) < 2


def test_the_team_explores_until_the_program_has_an_answer():
    """With too little found it raises, which is no failure. Its names are worked out as it runs."""
    source = """
def answer():
    things = [find(name)[0] for name in "toilet fridge".split()]
    return max(things, key=distance)
"""
    round_the_corner = [THINGS[2], ("refrigerator", Pose(-6.3, 2.4, 0))]
    scene = rooms((-2, -3, 3, 3), (-7, -3, -2, -1.5), (-7, -1.5, -4, 3), things=round_the_corner)
    team = team_for(goal_of(source), [START, Pose(0, 1.5, 0)], scene)
    assert is_at(outcome(team), (-6.3, 2.4))
    assert not board_of(team).notes(Failure)


def test_a_programs_place_is_driven_to():
    source = returning('place("between", find("toilet"), find("sofa"))')
    claim = outcome(team_for(goal_of(source, otherwise="go to the fridge")))
    assert math.dist(claim.made_at.xy, ((SOFA[0] + TOILET[0]) / 2, TOILET[1] / 2)) < 0.5


def test_the_readings_take_over_from_an_error_until_a_correction_comes():
    goal = goal_of(returning('[one.colour for one in find("sofa")]'), otherwise="the toilet")
    team = team_for(goal)
    assert is_at(outcome(team), TOILET)
    news = program_news(board_of(team), goal)
    assert "failed on r0. AttributeError" in news
    assert news.endswith("The built-in parser takes over.")

    board_of(team).post(Correction(id="g", source=returning('find("fridge")')))
    team.run(2)
    assert is_at(outcome(team), FRIDGE)
    assert program_news(board_of(team), goal) == "The LLM has corrected its program."


def test_a_program_that_lacks_things_fails_only_when_all_has_been_searched():
    goal = goal_of(returning('find("toilet")[7]'), otherwise="the fridge")
    team = team_for(goal, [Pose(0.5, 0, 0)])  # from where the modelled detector knows the fridge
    assert is_at(outcome(team), FRIDGE)
    assert "With all in reach searched: IndexError" in program_news(board_of(team), goal)


def test_with_no_readings_a_failed_program_moves_no_robot():
    team = team_for(goal_of(returning('open("map.ply")')))
    assert outcome(team, ticks=40) is None
    team.run(10)
    assert team.robots["r0"].path_m < 0.05


def test_no_program_breaks_a_mind():
    """These skip the trial at the operator's side, as those of another client might."""
    odd = ["_", "?", "s", "the", "\ud800", "a\0b", "İ" * 64, "floor", "x" * 64]
    sources = [returning(f"having(find({word!a}) + find(), {word!a})") for word in odd]
    sources += ["1+" * 3999 + "1", "(" * 999, "\0", returning("decline(chr(0xD7FF) * 9999)")]
    images = [on_image("found[0]", [odd[n]]) for n in (0, 3, 4)]
    goals = [*map(goal_of, sources), *(goal_of(each, "image") for each in images)]
    team = team_for(ABSENT)
    team.assign([replace(goal, id=f"p{number}") for number, goal in enumerate(goals)])
    team.run(60)
    failed = {each.id for each in board_of(team).notes(Failure)}
    assert failed >= {f"p{number}" for number in (0, 1, 4, 5, 9, 10, 11, 13, 14, 15)}


def on_image(choice, names=("toilet", "fridge")):
    return f"""
def execute_command(image):
    found = [one for name in {names} for one in ImagePatch(image).find(name)]
    if not found:
        return {{"function": "None", "error": "there is none"}}
    one = {choice}
    return navigate_to_object(one.horizontal_center, one.vertical_center)
"""


LEFTMOST = on_image("min(found, key=lambda one: one.left)")
RIGHTMOST = on_image("max(found, key=lambda one: one.left)")


@pytest.mark.parametrize(("robot", "thing"), [(None, FRIDGE), ("r1", TOILET)])
def test_an_image_program_has_the_left_of_the_robot_that_is_addressed(robot, thing):
    facing_each_other = [Pose(0, 0, 0), Pose(2, 0, math.pi)]
    team = team_for(goal_of(LEFTMOST, "image", robot=robot), facing_each_other)
    claim = outcome(team)
    assert is_at(claim, thing)
    team.run(5)
    assert decode_jpeg(board_of(team).crop(claim)).shape[1] == 512


def test_a_robot_with_cameras_all_round_does_not_turn_for_its_picture():
    cameras = tuple(Camera(yaw_rad=quarter * math.pi / 2) for quarter in range(4))
    team = team_for(ABSENT, [Pose(0.6, 0, -1)], builds=[cameras])
    team.send("r0", None)
    team.run(8)
    stood = team.robots["r0"].pose
    team.assign([goal_of(RIGHTMOST, "image")])
    for _ in range(15):
        assert team.robots["r0"].pose == stood
        team.tick()
    (sighting,) = board_of(team).notes(Sighting)
    assert math.dist(sighting.box.xy, TOILET) < 0.6


def test_a_choice_beyond_the_map_leads_to_its_edge_and_then_to_the_thing():
    scene = rooms((-1, -1.5, 9, 1.5), things=[("sofa", Pose(8, 0, math.pi))])
    goal = goal_of(on_image("found[0]", ["sofa"]), "image")
    team = team_for(goal, [Pose(0, 0, 0)], scene, builds=[(Camera(range_m=3.0),)])
    assert team.run(120, until=lambda: board_of(team).notes(Sighting))
    assert 3.5 < team.robots["r0"].pose.x < 6.5
    assert is_at(outcome(team), (8, 0))


def test_a_corrected_image_program_is_run_on_the_same_picture():
    goal = goal_of(on_image("found[0].simple_query('Who made it?')"), "image", "the sofa")
    team = team_for(goal)
    assert is_at(outcome(team), SOFA)
    assert "no model for that question" in program_news(board_of(team), goal)
    board_of(team).post(Correction(id="g", source=RIGHTMOST))
    team.run(2)
    claim = outcome(team)
    assert is_at(claim, TOILET)

    Operator(team).reject(claim)
    team.run(4)
    assert is_at(outcome(team), SOFA)


@pytest.mark.parametrize(
    ("api", "source"),
    [
        ("objects", returning('having(find("sofa"), "blue")')),
        ("image", on_image("[s for s in found if s.verify_property('sofa', 'blue')][0]", ["sofa"])),
    ],
)
def test_looks_are_checked_by_the_models(api, source):
    sofas = {each.look: each for each in prop_library().models if each.category == "sofa"}
    red, blue = Pose(0.6, 1.9, -math.pi / 2), Pose(0.6, -2.4, math.pi / 2)
    scene = Scene.arranged(rooms(ROOM).plan, [(sofas["red"], red), (sofas["blue"], blue)])
    team = team_for(goal_of(source, api), scene=scene)
    assert is_at(outcome(team), blue.xy)


def test_the_readings_take_over_when_the_thing_is_not_in_the_picture():
    goal = goal_of(on_image("found[0]", ["sofa"]), "image", "the sofa")
    team = team_for(goal, [Pose(1.5, 0, 0)])
    assert is_at(outcome(team), SOFA)
    (failure,) = board_of(team).notes(Failure)
    assert (failure.reason, failure.is_error) == ("It says: there is none.", False)


def test_the_readings_take_over_when_the_addressed_robot_is_not_heard():
    goal = goal_of(LEFTMOST, "image", "the sofa", robot="r7")
    team = team_for(goal)
    assert is_at(outcome(team), SOFA)
    assert "needs the cameras of r7" in program_news(board_of(team), goal)
