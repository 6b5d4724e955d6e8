"""Commands, evaluated on a robot: against things that are only probably what they seem."""

from covey.language.seeking.seeker import Seeker
from covey.language.seeking.weighing import Located

__all__ = ["Located", "Seeker"]
