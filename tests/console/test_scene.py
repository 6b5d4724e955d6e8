import math
from dataclasses import replace

import numpy as np
import pytest
import viser

from covey.console.scene import HEIGHT_RAMP, LAYERS, Scene
from covey.console.scene.clouds import MAX_POINTS
from covey.console.scene.framing import viewpoint
from covey.console.scene.markers import markers
from covey.console.scene.painting import Style, paint
from covey.console.scene.palette import FOUND, OVERLAP, QUIET, REJECTED, Palette
from covey.console.scene.shapes import Label
from covey.core.geometry import Box, Pose
from covey.team.snapshot import (
    ClaimState,
    Distribution,
    Frontier,
    GoalState,
    MapPiece,
    ObjectState,
    RobotState,
    Snapshot,
    TeamMap,
)

ROBOT = RobotState(
    name="r0",
    frame="map",
    is_aligned=True,
    is_live=True,
    state="exploring",
    pose=Pose(1, 2, 0),
    trail=((0, 0), (1, 1)),
    path=((2, 2), (3, 2)),
    target=(4, 2),
    frontiers=(Frontier(at=(4, 2), score=0.75),),
)


@pytest.fixture
def server():
    server = viser.ViserServer(host="127.0.0.1", port=0, verbose=False)
    yield server
    server.stop()


def snapshot_of(*robots, **rest):
    return Snapshot(team="team", trial="trial", frame="map", robots=robots, **rest)


def sheet(tile_x=0, tile_y=0, z_m=0.025):
    x, y = np.mgrid[:32, :32].reshape(2, -1) * 0.05 + 0.025
    return np.column_stack([x + 1.6 * tile_x, y + 1.6 * tile_y, np.full(len(x), z_m)])


def floor_of(tiles_across, z_m=0.025):
    tiles = np.ndindex(tiles_across, tiles_across)
    seen = {"r0": np.ones(32 * 32, bool)}
    return TeamMap(0.05, {(x, y, 0): MapPiece(sheet(x, y, z_m), seen) for x, y in tiles})


def nodes(server, kind):
    handles = server.scene._handle_from_node_name.values()
    return [each for each in handles if isinstance(each, kind)]


def clouds_of(scene, server, team_map):
    while not scene.show_map(team_map):
        pass
    return nodes(server, viser.PointCloudHandle)


def likeness(colour, other):
    return np.dot(colour, other) / np.linalg.norm(colour) / np.linalg.norm(other)


def test_voxels_have_their_robots_colour_or_that_of_overlap():
    points, palette = sheet(), Palette()
    piece = MapPiece(points, {"r0": points[:, 0] < 1.0, "r1": points[:, 0] > 0.6})
    shown, colours = paint([piece], Style("robot", 0.05, 0, 1.3), palette)
    legend = [palette.of("r0"), OVERLAP, palette.of("r1")]
    for number, x_m in enumerate((0.2, 0.8, 1.4)):
        colour = colours[np.argmin(abs(shown[:, 0] - x_m))].astype(float)
        assert np.argmax([likeness(colour, each) for each in legend]) == number


def test_by_height_the_ramp_runs_from_the_floor_to_the_cut_and_the_ceiling_is_left_out():
    pieces = [MapPiece(sheet(z_m=z_m), {}) for z_m in (5.025, 6.275, 7.525)]
    shown, colours = paint(pieces, Style("height", 0.05, 5, 6.3), Palette())
    assert set(shown[:, 2]) == {5.025, 6.275}
    assert likeness(colours[shown[:, 2].argmin()] / 1, HEIGHT_RAMP[0] / 1) > 0.99
    assert likeness(colours[shown[:, 2].argmax()] / 1, HEIGHT_RAMP[-1] / 1) > 0.99


def test_a_large_map_is_thinned_and_still_covers_its_floor(server):
    clouds = clouds_of(Scene(server), server, floor_of(40))
    points = np.concatenate([each.points for each in clouds])
    assert MAX_POINTS / 4 < len(points) <= MAX_POINTS
    assert len(np.unique(np.floor(points[:, :2] / 0.4), axis=0)) == 160 * 160


def test_only_the_patch_that_changed_is_sent_again(server):
    scene, before = Scene(server), floor_of(8)
    first = clouds_of(scene, server, before)
    after = TeamMap(0.05, {**before.pieces, (0, 0, 0): MapPiece(sheet(z_m=0.5), {})})
    second = clouds_of(scene, server, after)
    assert len(first) == len(second) == 4
    assert len(set(map(id, second)) - set(map(id, first))) == 1
    assert not clouds_of(scene, server, TeamMap(0.05, {}))


def test_what_is_all_above_the_cut_is_not_sent_and_thins_nothing(server):
    floor = floor_of(16)
    ceiling = {(x + 1, y, 1): piece for (x, y, _), piece in floor_of(24, z_m=2.5).pieces.items()}
    clouds = clouds_of(Scene(server), server, TeamMap(0.05, {**floor.pieces, **ceiling}))
    assert all(len(each.points) for each in clouds)
    assert sum(len(each.points) for each in clouds) == len(floor.points)


def test_a_map_far_from_the_origin_and_above_it_is_drawn_where_it_is(server):
    scene, points = Scene(server), sheet(5000, -5000, z_m=12.025)
    scene.show(snapshot_of(replace(ROBOT, ground_m=12.0)))
    (cloud,) = clouds_of(scene, server, TeamMap(0.05, {(5000, -5000, 7): MapPiece(points, {})}))
    assert np.allclose(cloud.points, points, rtol=0, atol=0.005)
    assert scene.floor_point((1, 1, 14), (1, 0, -1)) == pytest.approx((3, 1))
    assert scene.floor_point((1, 1, 14), (1, 0, 0.1)) is None


def test_robots_move_and_leave_whatever_their_names(server):
    scene, odd = Scene(server), replace(ROBOT, name="a/../b\n")
    scene.show(snapshot_of(ROBOT, odd))
    assert len(nodes(server, viser.MeshHandle)) == 2
    scene.show(snapshot_of(replace(ROBOT, pose=Pose(5, 6, math.pi))))
    (body,) = nodes(server, viser.MeshHandle)
    assert body.position == pytest.approx((5, 6, 0))
    assert body.wxyz == pytest.approx((0, 0, 0, 1))


def test_a_silent_robot_is_grey_and_shows_no_plan_and_an_unaligned_one_is_not_drawn():
    lost = RobotState(name="r1", frame="own", is_aligned=False, is_live=True)
    shapes = markers(snapshot_of(replace(ROBOT, is_live=False), lost), LAYERS, Palette())
    assert set(shapes) == {f"robot {part} r0" for part in ("body", "mast", "name", "trail")}
    assert shapes["robot body r0"].colour == QUIET


def test_layers_can_be_left_out():
    everything = markers(snapshot_of(ROBOT), LAYERS, Palette())
    assert everything["robot score0 r0"].text == "0.75"
    left_out = everything.keys() - markers(snapshot_of(ROBOT), ["trails"], Palette()).keys()
    assert left_out == {f"robot {part} r0" for part in ("path", "target", "frontiers", "score0")}


def test_claims_are_boxed_by_their_standing():
    box = Box((1, 2, 0.5), (0.2, 0.4, 1))
    claim = ClaimState(id="c", robot="r0", probability=0.9, box=box, seen_from=None)
    goal = GoalState(id="g", kind="category", text="mop", status="found", claim=claim)
    shapes = markers(snapshot_of(goals=(replace(goal, rejected=(claim,)),)), LAYERS, Palette())
    assert (shapes["goal claim g"].colour, shapes["goal rejected g"].colour) == (FOUND, REJECTED)
    edges = shapes["goal rejected g"].segments
    assert sorted(np.linalg.norm(edges[:, 0] - edges[:, 1], axis=1)) == pytest.approx(
        [0.2] * 4 + [0.4] * 4 + [1] * 4
    )
    assert not markers(snapshot_of(goals=(replace(goal, status="cancelled"),)), LAYERS, Palette())


def test_a_places_distribution_is_drawn_and_redrawn(server):
    def shapes_of(*cells):
        belief = Distribution(robot="r0", peak=(1, 2, 0.5), cell_m=0.1, cells=cells)
        goal = GoalState(id="g", kind="place", text="here", status="searching", distribution=belief)
        return markers(snapshot_of(goals=(goal,)), LAYERS, Palette())

    shapes = shapes_of((1, 2, 1.0))
    assert shapes["goal name g"].at[:2] == (1, 2)
    tiles = shapes["goal heat g"].add(server.scene, "/heat")
    shapes_of((1, 2, 1.0), (1.5, 2, 0.1))["goal heat g"].update(tiles)
    assert tiles.batched_positions[:, :2].tolist() == [[1, 2], [1.5, 2]]
    likely, unlikely = tiles.batched_colors.sum(axis=1)
    assert likely > 2 * unlikely


def test_of_objects_that_crowd_the_largest_is_named_unless_all_are_asked_for():
    objects = tuple(
        ObjectState(id=label, label=label, box=Box((x_m, 0, 0.5), (size_m,) * 3))
        for label, x_m, size_m in (("cup", 0.2, 0.1), ("table", 0, 1), ("bin", 5, 0.3))
    )

    def names(*layers):
        shapes = markers(snapshot_of(objects=objects), layers, Palette()).values()
        return {each.text for each in shapes if isinstance(each, Label)}

    assert names("objects") == {"table", "bin"}
    assert names("objects", "names") == {"table", "bin", "cup"}


def test_the_camera_backs_away_for_a_larger_map_or_a_narrower_window():
    def distance_m(side_m, aspect):
        position, center = viewpoint(np.zeros(3), np.array([side_m, side_m / 2, 1]), aspect)
        assert center == pytest.approx((side_m / 2, side_m / 4, 0.5))
        return np.linalg.norm(position - center)

    assert distance_m(15, 1.5) < distance_m(15, 0.6) < distance_m(60, 1.5)


def test_every_robot_of_a_large_team_has_its_own_colour():
    palette = Palette()
    colours = [palette.of(f"r{number}") for number in range(32)]
    assert len(set(colours)) == 32
    assert palette.of("r1") == colours[1]
