"""Runs of minds in a loop, as they would be stored."""

from dataclasses import replace

from covey.agent.config import Team
from covey.comms.records import Stream
from covey.team.archive import write_archive


def store(team, folder, mission="default", builds_on=(), **placing):
    """A robot that was killed never wrote its last leg."""
    for name in team.schedule.living:
        team.minds[name].radio.write_changes(*Stream)
    records = [record for mind in team.minds.values() for record in mind.radio.replica.records()]
    write_archive(folder, Team(mission=mission, builds_on=builds_on), records, **placing)
    return folder


def with_clocks(team, clock_of):
    """`clock_of(robot, time_s)` is what a robot's clock reads."""
    observe = team.world.observe

    def on_its_own_clock(name):
        observation = observe(name)
        return replace(observation, time_s=clock_of(name, observation.time_s))

    team.world.observe = on_its_own_clock
