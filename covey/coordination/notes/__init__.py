"""What robots tell each other about the search. Each note is the payload of one record."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from covey.coordination.notes.findings import (
    Build,
    Claim,
    Crop,
    Dispute,
    Look,
    Obstacle,
    Rejection,
    Start,
)
from covey.coordination.notes.frames import Alignment, FramePair, Ruling
from covey.coordination.notes.goals import (
    Cancellation,
    Correction,
    EventNote,
    Failure,
    GoalNote,
    Heat,
    PlanNote,
    Presumption,
    Sighting,
    Vantage,
)
from covey.coordination.notes.orders import (
    STOPPED,
    Arrival,
    Errand,
    Home,
    Order,
    Resume,
    Send,
    Stop,
    Trial,
    TrialEnd,
)
from covey.coordination.notes.payload import (
    Metres,
    MissionName,
    Name,
    Payload,
    Place,
    Size,
    Stance,
    decode,
    encode,
)
from covey.coordination.notes.remarks import MAX_REMARK_CHARS, Judgement, Opinion, ProgressNote

__all__ = [
    "MAX_REMARK_CHARS",
    "NOTES",
    "STOPPED",
    "Alignment",
    "Arrival",
    "Build",
    "Cancellation",
    "Claim",
    "Correction",
    "Crop",
    "Dispute",
    "Errand",
    "EventNote",
    "Failure",
    "FramePair",
    "GoalNote",
    "Heat",
    "Home",
    "Judgement",
    "Look",
    "Metres",
    "MissionName",
    "Name",
    "Note",
    "Obstacle",
    "Opinion",
    "Order",
    "Payload",
    "Place",
    "PlanNote",
    "Presumption",
    "ProgressNote",
    "Rejection",
    "Resume",
    "Ruling",
    "Send",
    "Sighting",
    "Size",
    "Stance",
    "Start",
    "Stop",
    "Trial",
    "TrialEnd",
    "Vantage",
    "decode",
    "encode",
]

Note = (
    (GoalNote | Cancellation | Vantage | Claim | Dispute | Rejection | Crop | Look | Obstacle)
    | (PlanNote | EventNote | Presumption | Heat | Failure | Correction | Sighting)
    | (Start | Alignment | Ruling | ProgressNote | Opinion)
    | (Stop | Resume | Send | Home | Arrival | Trial | TrialEnd)
)
NOTES: TypeAdapter[Note] = TypeAdapter(Annotated[Note, Field(discriminator="note")])
