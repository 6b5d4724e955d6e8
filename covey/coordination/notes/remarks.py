"""What a robot's VLM has said, in its own words."""

from typing import Annotated, Literal

from pydantic import Field

from covey.coordination.notes.payload import Name, Payload

MAX_REMARK_CHARS = 300

Remark = Annotated[str, Field(max_length=MAX_REMARK_CHARS)]
Judgement = Literal["yes", "no", "unsure"]

_STANCES = {"yes": "agrees", "no": "disagrees", "unsure": "cannot tell"}


class ProgressNote(Payload):
    """How one robot's search is going. It steers teammates, and is never evidence."""

    note: Literal["progress"] = "progress"
    id: Name  # the robot's
    number: Annotated[int, Field(ge=0, lt=2**32)]  # it counts on through restarts
    time_s: float  # on its own clock, and compared only with that
    text: Remark


class Opinion(Payload):
    """Whether the thing that a doubtful claim is on is the goal. None if no answer was of use."""

    note: Literal["opinion"] = "opinion"
    id: Name  # the claim's
    is_goal: Judgement | None
    seen: Remark = ""

    def __str__(self) -> str:
        """For an operator."""
        if self.is_goal is None:
            return "The VLM gave no answer that could be used."
        return f'The VLM {_STANCES[self.is_goal]}: it sees "{self.seen}".'
