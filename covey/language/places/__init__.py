"""Finds the point that "2 m to the right of the fridge" means, by MAPG's composed kernels."""

from covey.language.places.aims import Aim, aim_of, aims_of
from covey.language.places.belief import PlaceBelief, Reading
from covey.language.places.readings import is_from_robot, locate

__all__ = ["Aim", "PlaceBelief", "Reading", "aim_of", "aims_of", "is_from_robot", "locate"]
