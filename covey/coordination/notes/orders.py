"""Notes that direct robots: stops, errands and trials."""

from typing import Annotated, Literal

from pydantic import Field

from covey.coordination.notes.payload import MissionName, Name, Payload, Place

STOPPED = "stopped"  # by an operator


class Order(Payload):
    """It is for the robots that it names, or for all if it names none."""

    id: Name
    robots: tuple[Name, ...] = ()

    def is_for(self, robot: str) -> bool:
        return not self.robots or robot in self.robots


class Stop(Order):
    note: Literal["stop"] = "stop"
    cause: Name = STOPPED  # a robot also stops itself


class Resume(Order):
    note: Literal["resume"] = "resume"
    clears: tuple[Name, ...] = ()  # stops and errands, by id
    spares: tuple[Name, ...] = ()  # robots that keep their errand, which had waited for this


class Errand(Order):
    """Leave the work to others, go somewhere, and stay there. It ends with its mission."""

    revision: Annotated[int, Field(ge=0, lt=2**32)] = 0
    behind: tuple[Name, ...] = ()  # the stops that were in force when it was given, by id


class Send(Errand):
    note: Literal["send"] = "send"
    frame: Name
    to: Place  # in that frame, whoever reads it


class Home(Errand):
    note: Literal["home"] = "home"


class Arrival(Payload):
    """The robot has done its errand, and stays where it is."""

    note: Literal["arrival"] = "arrival"
    id: Name
    errand_id: Name
    robot: Name


class Trial(Order):
    """A new mission, for every robot whose config names it or one that it follows."""

    note: Literal["trial"] = "trial"
    mission: MissionName
    follows: Annotated[tuple[MissionName, ...], Field(min_length=1)]  # the oldest first
    builds_on: tuple[MissionName, ...] = ()
    repositioned: bool = False  # the robots have been carried, so their poses are void


class TrialEnd(Order):
    note: Literal["trial-end"] = "trial-end"
    mission: MissionName
