"""Cases worked by hand, most of them along the middle of a corridor 20 m long."""

import math

import pytest
from shapely import box

from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.sim.episodes import Episode, EpisodeGoal
from covey.sim.floor import Room, assemble_plan, single_room
from covey.sim.geodesics import geodesics_of
from covey.sim.props import prop_library
from covey.sim.referee import Referee
from covey.sim.render import Renderer
from covey.sim.scene import Scene
from covey.sim.viewpoints import Views

PROPS = prop_library()


@pytest.fixture(scope="module")
def corridor():
    """Vases hang along one wall at eye level, so each is seen best from (x, 0.75) before it."""
    vases = [(PROPS.pick("vase"), Pose(x, 1.1, 0), 0.73) for x in (2, 8, 11, 18)]
    scene = Scene.arranged(single_room(20, 1.2), vases)
    return {round(vase.box.xy[0]): vase for vase in scene.objects}, Referee(scene, Renderer(scene))


def episode(vases, starts_x, goals_x):
    return Episode(
        tuple(Pose(x, 0.75, 0) for x in starts_x),
        tuple(
            EpisodeGoal(Goal(f"g{index}", "category", "vase"), tuple(vases[x] for x in xs))
            for index, xs in enumerate(goals_x)
        ),
    )


@pytest.mark.parametrize(
    ("starts_x", "goals_x", "d_star_m"),
    [
        ([5], [[8]], 3),
        ([10], [[8], [11], [18]], 12),  # back to 8 first, where nearest-first would drive 14
        ([1, 19], [[2], [8], [18]], 7),
        ([10, 10], [[2], [8], [11], [18]], 8),
        ([9], [[8, 11], [18]], 9),  # the vase at 11 is on the way, though that at 8 is nearer
        ([5], [[8], []], 3),
        ([5], [[]], 0),
    ],
)
def test_d_star_is_the_best_split_and_order(corridor, starts_x, goals_x, d_star_m):
    vases, referee = corridor
    assert referee.d_star_m(episode(vases, starts_x, goals_x)) == pytest.approx(d_star_m, abs=0.02)


def test_spl_scales_success_by_d_star_over_the_longest_path(corridor):
    vases, referee = corridor
    task = episode(vases, [1, 19], [[2], [8], [18], []])
    at_2, at_8, at_11 = (Pose(x, 0.5, 0) for x in (2, 8, 11))
    claims = {"g0": at_2, "g1": at_8, "g2": at_11, "g3": at_11}
    verdict = referee.judge(task, claims, [10, 28])
    assert verdict.found == {"g0": True, "g1": True, "g2": False, "g3": False}
    assert (verdict.sr, verdict.spl) == pytest.approx((0.5, 0.5 * 7 / 28), abs=0.002)
    assert referee.judge(task, claims, [6, 1]).spl == 0.5
    assert referee.judge(task, {}, [0, 0]).spl == 0


def test_a_claim_counts_near_any_valid_instance(corridor):
    vases, referee = corridor
    task = episode(vases, [5], [[2, 8]])
    found = [referee.judge(task, {"g0": Pose(x, 0.6, 0)}, [1]).sr for x in (2, 9.1, 9.8)]
    assert found == [1, 1, 0]


def test_distances_go_round_a_wall_and_a_claim_through_it_fails():
    plan = assemble_plan("divided", [Room("room", box(0, 0, 6, 5))], walls=[box(2.95, 0, 3.05, 4)])
    scene = Scene.arranged(plan, [(PROPS.pick("refrigerator"), Pose(2.6, 1, math.pi))])
    renderer, places, (fridge,) = Renderer(scene), geodesics_of(scene), scene.objects

    # Twice a 3.142 m tangent to the robot's circle on the wall's corner and 0.238 m round it.
    path_m = places.distances_m(places.nearest((2, 1))[0])[places.nearest((4, 1))[0]]
    assert path_m == pytest.approx(2 * (3.142 + 0.238) + 0.1, rel=0.02)

    viewpoints = places.xy[Views(scene, renderer).viewpoints(fridge)]
    assert len(viewpoints) == 8
    assert (viewpoints[:, 0] < 2.95).all()
    referee = Referee(scene, renderer)
    wanted = EpisodeGoal(Goal("g0", "category", "fridge"), (fridge,))
    assert referee.path_to_view_m(Pose(1.8, 1, 0), wanted) < 1
    assert referee.path_to_view_m(Pose(3.25, 1, 0), wanted) > 4
