"""An operator for a team of minds in a loop."""

import itertools

from covey.agent.config import Team
from covey.agent.knowledge import Knowledge
from covey.agent.radio import Radio
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.notes import Rejection, Stop, TrialEnd

_numbers = itertools.count(1)


class Operator:
    """For each order it learns what the robot `via` knows, and tells only that one."""

    def __init__(self, team, via="r0"):
        self._team, self._via = team, via

    def stop(self, *robots):
        return self._give(lambda known, new_id: Stop(id=new_id, robots=robots))

    def resume(self, *robots):
        roster = self._team.minds.keys()
        return self._give(lambda known, new_id: known.board.orders.resume(new_id, robots, roster))

    def send(self, robot, to, frame="scene"):
        return self._give(lambda known, new_id: known.board.orders.send(new_id, robot, frame, to))

    def home(self, *robots):
        return self._give(lambda known, new_id: known.board.orders.home(new_id, robots))

    def reject(self, claim):
        return self._give(lambda known, new_id: Rejection(id=claim.id))

    def start(self, name, **options):
        return self._give(lambda known, new_id: known.missions.trial(new_id, name, **options))

    def end(self):
        return self._give(lambda known, new_id: TrialEnd(id=new_id, mission=known.mission.name))

    def _give(self, note_for):
        number = next(_numbers)
        known = Knowledge(f"operator.{number}", Team(), "~", 5.0)
        known.learn(self._team.minds[self._via].radio.replica.records(Stream.BOARD))
        known.post(note := note_for(known, f"order{number:04}"))
        radio = Radio(Replica(f"operator{number}", number), known)
        radio.write_changes(Stream.BOARD)
        self._team._processes[self._via].inbox += [each.data for each in radio.replica.poll(0.0)]
        return note


def intent_of(team, name, heard_by):
    return team.minds[heard_by].radio.live(team.world.time_s)[name][0]
