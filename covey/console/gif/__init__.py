"""A run as an animated GIF, drawn with no browser and no display."""

from covey.console.gif.film import render_gif

__all__ = ["render_gif"]
