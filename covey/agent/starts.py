"""Where a robot started: once in each mission, and again after each restart."""

from covey.agent.knowledge import Knowledge
from covey.agent.radio import Radio
from covey.agent.senses import Senses
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.notes import Start
from covey.core.sensors import Observation


def post_start(
    note_id: str, observation: Observation, senses: Senses, known: Knowledge, radio: Radio
) -> None:
    robot, mission = radio.replica.name, known.mission.name
    start = Start(
        id=note_id,
        pose=observation.pose,
        time_s=observation.time_s,
        camera_height_m=senses.blind_spot[0],
        slope=senses.blind_spot[1],
        robot=robot,
        build=senses.build,
        mission=mission,
        restarts=restarts_of(radio.replica, mission),
    )
    known.board.post(start)


def restarts_of(replica: Replica, mission: str) -> int:
    keys = (each.key for each in replica.records(Stream.BOARD) if each.author == replica.name)
    return sum(key.startswith(f"{mission}/") and "/start/" in key for key in keys)


def earliest_start(robot: str, known: Knowledge) -> Start | None:
    """In this mission, of those that can be put in the present frame."""
    own = (s for s in known.board.starts if (s.robot, s.mission) == (robot, known.mission.name))
    return min(own, key=lambda start: start.restarts, default=None)
