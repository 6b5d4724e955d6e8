"""Commands, evaluated on a robot: against things that are only probably what they seem."""

from covey.language.seeking.seeker import Located, Seeker

__all__ = ["Located", "Seeker"]
