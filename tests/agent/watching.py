"""A team of real minds in a loop, with an operator's peer beside it."""

import itertools

from covey.agent.config import Team as TeamSettings
from covey.agent.knowledge import Address, Knowledge
from covey.agent.radio import Radio
from covey.comms.records import Stream
from covey.comms.replica import Replica
from covey.coordination.notes import decode
from covey.coordination.reports import ENTRIES, Inquiry

CONSOLE = "operator+1"


class Watcher:
    """It hears the robots that are named, or all, and asks on each of the team's ticks."""

    def __init__(self, team, hears=None):
        self.replica = Replica(CONSOLE, 1, visiting=Stream)
        self.knowledge = Knowledge(CONSOLE, TeamSettings(), "~", 5.0)
        self.radio = Radio(self.replica, self.knowledge)
        self.inquiry = None
        self._team = team
        self._hears = hears or list(team.minds)
        self._ids = map(str, itertools.count())
        self._deliver, self._tick = team._deliver, team.tick
        team._deliver, team.tick = self._overhear, self._tick_too

    def ask(self, **questions):
        self.inquiry = Inquiry(inquiry=next(self._ids), **questions)
        return self.inquiry.inquiry

    def post(self, note):
        self.knowledge.post(note)
        self.radio.write_changes(Stream.BOARD)

    def latest(self, robot, name):
        return next(iter(entries(self.replica, robot, name)), None)

    def report(self, robot):
        return self._answer(robot, "report")

    def camera(self, robot):
        return self._answer(robot, "camera", cameras=[robot])

    def reasons(self, robot, goal_id):
        return self._answer(robot, f"reasons/{goal_id}", reasons=[goal_id]).candidates

    def _answer(self, robot, name, **questions):
        before = self.latest(robot, name)
        self.ask(**questions)
        assert self._team.run(12, until=lambda: self.latest(robot, name) != before)
        return self.latest(robot, name)

    def _overhear(self, packet, sender):
        self._deliver(packet, sender)
        if sender in self._hears and packet.to in (None, CONSOLE):
            self.radio.listen([packet.data], self._team.world.time_s)

    def _tick_too(self):
        now_s = self._team.world.time_s
        if self.inquiry:
            self.radio.ask(self.inquiry, now_s)
        for packet in self.replica.poll(now_s):
            for name in self._hears:
                if packet.to in (None, name):
                    self._team._processes[name].inbox.append(packet.data)
        self._tick()


def entries(replica, robot, name):
    """Those of a robot's entries whose names begin so, in the order in which it wrote them."""
    return [
        decode(ENTRIES, record.payload)
        for record in replica.records(Stream.JOURNAL)
        if record.author == robot and Address.of(record.key).name.startswith(name)
    ]
