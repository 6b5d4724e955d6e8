"""The 3D part of the page."""

from covey.console.scene.markers import Layer
from covey.console.scene.painting import Colouring
from covey.console.scene.scene import LAYERS, Scene

__all__ = ["LAYERS", "Colouring", "Layer", "Scene"]
