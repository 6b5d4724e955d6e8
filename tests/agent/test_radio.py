"""What a mind does with records and intents that it should not trust or use."""

from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.notes import GoalNote, encode
from covey.core.geometry import Pose
from tests.harness import Team, rooms

ROOM = rooms((0, 0, 4, 3))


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
