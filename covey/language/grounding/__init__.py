"""Finds the object that a noun phrase means, from boxes and from evidence of what they are."""

from covey.language.grounding.boxes import Boxes, Layout
from covey.language.grounding.candidates import Candidates, NoAnswerError
from covey.language.grounding.evidence import Evidence, LabelEvidence
from covey.language.grounding.matching import Matcher, is_room

__all__ = [
    "Boxes",
    "Candidates",
    "Evidence",
    "LabelEvidence",
    "Layout",
    "Matcher",
    "NoAnswerError",
    "is_room",
]
