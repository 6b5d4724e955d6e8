"""What a mind does with records and intents that it should not trust or use."""

import msgpack
import numpy as np
import pytest
from pydantic import TypeAdapter

from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.intents import Intent
from covey.coordination.notes import GoalNote, decode, encode
from covey.core.geometry import Box, Pose
from covey.core.goals import Goal, encode_jpeg
from covey.mapping import voxel_map
from covey.mapping.blocks import TILE_SHAPE
from covey.mapping.tiles import encode_tile
from covey.navigation.routes import find_routes
from tests.harness import Team, rooms

ROOM = rooms((0, 0, 4, 3))
INTENT = Intent(frame="scene", at=(1, 1), heading_for=(1, 1), radius_m=1, height_m=1, speed_mps=1)


def test_malformed_messages_records_and_intents_are_counted_and_dropped():
    team = Team(ROOM, [Pose(1, 1, 0)])
    stranger = Replica("r9", 1)
    stranger.write(Stream.VOXELS, "default/scene/0,0,0", b"junk")
    stranger.write(Stream.OBJECTS, "default/scene/view/0", b"junk")
    stranger.write(Stream.BOARD, "no slashes", b"junk")
    good = GoalNote(id="g1", kind="category", text="sofa")
    stranger.write(Stream.BOARD, "default//goal/g1", encode(good))
    stranger.announce(b"junk", 3.0, 0.0)
    mind = team.minds["r0"]
    team.tick()
    for packet in mind.radio.replica.poll(0.5):
        stranger.receive(packet.data, 0.0)
    mind.radio.listen([b"junk", *(packet.data for packet in stranger.poll(0.0))], 0.5)
    team.run(4)
    assert mind.radio.malformed == 5
    assert [goal.text for goal in mind.knowledge.board.goals] == ["canoe", "sofa"]


def test_a_robot_that_was_mapped_while_unheard_erases_its_ghost_once_it_is_heard():
    starts = [Pose(1, 1.5, 0), Pose(3, 1.5, 0)]
    team = Team(rooms((0, 0, 4, 5)), starts, faults=["partition:r0/r1@0-20"])
    team.send("r0", None)
    team.send("r1", None)
    team.run(20)
    team.minds["r0"]._senses.map = lambda _: ()  # or it would see through the ghost itself
    team.send("r1", (3, 3))
    team.run(18)

    def ghost():
        points = team.minds["r0"].knowledge.voxels.occupied_points()
        return points[(np.hypot(*(points[:, :2] - (3, 1.5)).T) < 0.4) & (points[:, 2] > 0.05)]

    assert team.is_at("r1", (3, 3))
    assert (ghost()[:, 2] < 1).sum() > 50
    assert team.run(60, until=lambda: not (ghost()[:, 2] < 1.5).any())


def test_a_teammates_tiles_are_refused_once_the_map_is_full(monkeypatch):
    monkeypatch.setattr(voxel_map, "MAX_TILES", 2)
    voxels, tile = voxel_map.VoxelMap("r0", 5.0), encode_tile(np.ones(TILE_SHAPE, np.uint16))
    for key in ("0,0,0", "1,0,0", "0,0,0"):
        voxels.receive("r1", key, tile)
    with pytest.raises(ValueError, match="the map is full"):
        voxels.receive("r1", "2,0,0", tile)


def test_an_object_of_absurd_size_does_not_stop_the_search():
    team = Team(ROOM, [Pose(1, 1, 0)])
    team.run(18)
    mind = team.minds["r0"]
    routes = find_routes(mind.floor, (1, 1))
    close_up = mind._senses.framing.close_up
    assert len(close_up(routes, Box((2, 1, 1e7), (1, 1, 1)), (1, 1))) == 0
    assert len(close_up(routes, Box((2, 1, 0), (1e3, 1e3, 1e3)), (1, 1))) > 0  # it fills the room


def test_a_goal_in_words_does_not_wait_for_a_photo_on_a_small_budget():
    noise = encode_jpeg(np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8), 320)
    photo = Goal("g0", "photo", "a photo", noise)
    goals, slow = [photo, Goal("g1", "category", "canoe")], {"budget_bytes_per_s": 2000}
    team = Team(ROOM, [Pose(1, 1, 0), Pose(3, 2, 0)], [], team=slow)
    team.run(4)
    for goal in goals:
        team.minds["r0"].knowledge.board.post_goal(goal)
    team.run(4)
    assert goals[1] in team.minds["r1"].knowledge.board.goals


@pytest.mark.parametrize(("neighbours", "mean_s"), [(4, 2.0), (12, 2.2), (24, 4.2)])
def test_a_large_team_shares_its_map_in_longer_rounds_and_out_of_step(neighbours, mean_s):
    def rounds_of(mind):
        others, asked = [Replica(f"o{n}", n) for n in range(neighbours)], []
        radio = mind.radio
        radio.write_changes = lambda stream, **_: asked.append((stream, now_s))
        for now_s in np.arange(0, 120, 0.5).tolist():
            radio.listen([packet.data for each in others for packet in each.poll(now_s)], now_s)
            radio.speak(INTENT, now_s)
        assert sum(stream is Stream.BOARD for stream, _ in asked) == 240
        return [at_s for stream, at_s in asked if stream is Stream.VOXELS]

    one, other = map(rounds_of, Team(ROOM, [Pose(1, 1, 0), Pose(3, 2, 0)]).minds.values())
    assert np.diff(one).mean() == pytest.approx(mean_s, rel=0.15)
    assert (len({*one} & {*other}) < len(one) / 2) == (neighbours > 4)


def test_a_path_takes_two_bytes_a_point_and_arrives_to_the_centimetre():
    path = tuple((round(-70.03 + 0.2 * n, 2), round(51.17 - 0.15 * n, 2)) for n in range(32))
    intent = INTENT.model_copy(update={"path": path})
    said = encode(intent, briefly=True)
    assert decode(TypeAdapter(Intent), said) == intent
    assert len(said) - len(encode(INTENT, briefly=True)) < 2 * len(path) + 16


@pytest.mark.parametrize("path", [[1], [2**63, 1], [1] * 130, [1, "a"], [0.5, 1], 7])
def test_a_malformed_path_is_refused(path):
    with pytest.raises(ValueError, match="path"):
        decode(TypeAdapter(Intent), msgpack.packb(INTENT.model_dump() | {"path": path}))
