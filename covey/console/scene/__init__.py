"""The 3D part of the page."""

from covey.console.scene.markers import Layer
from covey.console.scene.painting import HEIGHT_RAMP, Colouring
from covey.console.scene.scene import LAYERS, Scene

__all__ = ["HEIGHT_RAMP", "LAYERS", "Colouring", "Layer", "Scene"]
