import math
from itertools import combinations

import numpy as np
import pytest

from covey.core.errors import InputError
from covey.core.geometry import Pose
from covey.core.goals import Goal, decode_jpeg, kind_of_text
from covey.sim.descriptions import unique_description
from covey.sim.episodes import draw_episode, draw_goals
from covey.sim.floor import single_room
from covey.sim.furnish import furnish
from covey.sim.geodesics import geodesics_of
from covey.sim.houses import generate_house
from covey.sim.props import prop_library
from covey.sim.render import Renderer
from covey.sim.scene import Scene
from covey.sim.starts import hidden_obstacles
from covey.sim.viewpoints import Views

PROPS = prop_library()
CANOE = [Goal("g0", "category", "canoe")]


def staged(plan, *placements):
    scene = Scene.arranged(plan, placements)
    return scene, Renderer(scene)


@pytest.fixture(scope="module")
def house():
    scene = furnish(generate_house(2), PROPS, 2)
    return scene, Renderer(scene)


@pytest.fixture(scope="module")
def showroom():
    return staged(
        single_room(8, 6),
        (PROPS.pick("chair", "green"), Pose(1, 1, 0)),
        (PROPS.pick("chair", "red"), Pose(1, 5, 0)),
        (PROPS.pick("chair", "red"), Pose(6, 1, 0)),
        (PROPS.pick("dining table", "wooden"), Pose(7, 1, 0)),
        (PROPS.pick("refrigerator", "grey"), Pose(7.5, 5, math.pi)),
    )


@pytest.mark.parametrize("seed", range(3))
def test_an_episode_has_one_goal_of_each_kind(house, seed):
    scene, _ = house
    category, photo, description = goals = draw_episode(*house, seed, 3).goals
    assert [(each.goal.id, each.goal.kind) for each in goals] == [
        ("g0", "category"),
        ("g1", "photo"),
        ("g2", "description"),
    ]
    assert len({each.targets[0].category for each in goals}) == 3
    assert list(category.targets) == [o for o in scene.objects if o.category == category.goal.text]
    assert (photo.goal.text, len(photo.targets)) == ("photo", 1)
    assert decode_jpeg(photo.goal.photo).shape == (512, 512, 3)
    described = [o for o in scene.objects if description.goal.text == f"the {o.look} {o.category}"]
    assert described == list(description.targets) == described[:1]


def test_a_seed_repeats_its_episode_and_keeps_its_goals_for_any_team(house):
    episode = draw_episode(*house, 5, 3)
    assert draw_episode(*house, 5, 3) == episode
    assert draw_episode(*house, 5, 1).goals == episode.goals


@pytest.mark.parametrize(("seed", "least_m", "most_m"), [(0, 0.6, 1), (1, 1, 5), (2, 5, math.inf)])
def test_starts_keep_the_seeds_spacing_with_nothing_hidden_underfoot(house, seed, least_m, most_m):
    scene, _ = house
    starts, places = draw_episode(*house, seed, 3, CANOE).starts, geodesics_of(scene)
    for a, b in combinations(starts, 2):
        path_m = places.distances_m(places.nearest(a.xy)[0])[places.nearest(b.xy)[0]]
        assert least_m <= path_m <= most_m
        assert math.dist(a.xy, b.xy) >= 0.6
    assert min(scene.clearance_m(*start.xy, 1.0) for start in starts) >= 0.35
    assert not hidden_obstacles(*house, np.array(starts)[:, :2]).any()


def test_a_low_thing_hides_below_the_view_only_from_close_by():
    # The bottle's shoulder, 0.2 m high and 0.04 m from its axis, hides within 1.15 m of that axis.
    room = staged(single_room(6, 6), (PROPS.pick("bottle"), Pose(3, 3, 0)))
    assert (hidden_obstacles(*room, np.array([[3.8, 3], [4.3, 3]])) > 0).tolist() == [True, False]


def test_a_cramped_room_gives_what_starts_it_has_or_says_that_it_has_none():
    room = staged(single_room(2, 2), (PROPS.pick("vase"), Pose(1, 1, 0)))
    assert len(draw_episode(*room, 2, 2, CANOE).starts) == 2
    with pytest.raises(InputError, match="no room to start 12 robots"):
        draw_episode(*room, 0, 12, CANOE)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("chair", "o0 o1 o2"),
        ("Chairs", "o0 o1 o2"),
        ("the green chair", "o0"),
        ("a red chair", "o1 o2"),
        ("the red chair next to the table", "o2"),
        ("find the gray fridge", "o4"),
        ("wood table", "o3"),
        ("the blue chair", ""),
        ("pool table", ""),
        ("chair leg", ""),
        ("canoe", ""),
    ],
)
def test_a_given_goal_gets_its_true_targets(showroom, text, ids):
    (resolved,) = draw_episode(*showroom, 0, 1, [Goal("g0", kind_of_text(text), text)]).goals
    assert [thing.id for thing in resolved.targets] == ids.split()


def test_a_users_photo_has_no_target_whatever_its_file_is_called(showroom):
    (resolved,) = draw_episode(*showroom, 0, 1, [Goal("g0", "photo", "chair", b"")]).goals
    assert resolved.targets == ()


def test_only_a_look_that_no_rival_shares_makes_a_description(showroom):
    objects = showroom[0].objects
    assert [unique_description(o, objects) for o in objects[:2]] == ["the green chair", None]


def test_a_photo_has_its_subject_in_the_middle(showroom):
    photo = Views(*showroom).photograph(showroom[0].objects[0]).astype(int)
    rows, columns = np.nonzero(photo[..., 1] - photo[..., 0] > 30)
    assert len(rows) > 0.05 * 512**2
    assert (rows.mean(), columns.mean()) == pytest.approx((256, 256), abs=40)


def test_what_no_robot_can_see_is_never_a_goal():
    room = staged(
        single_room(5, 5),
        (PROPS.pick("refrigerator"), Pose(2, 2, 0)),
        (PROPS.pick("vase"), Pose(2, 2, 0), 0.5),
    )
    with pytest.raises(InputError, match="too few things in view"):
        draw_goals(*room, ["category", "category"], np.random.default_rng(0))
