"""Finds the point that "2 m to the right of the fridge" means, by MAPG's composed kernels."""

from covey.language.places.belief import PlaceBelief
from covey.language.places.readings import locate

__all__ = ["PlaceBelief", "locate"]
