"""The frames of a run, and their encoding."""

import io
import math

import numpy as np
from PIL import Image

from covey.console.gif.panel import WIDTH_PX, Panel
from covey.console.gif.pen import FINE
from covey.console.gif.stage import Stage
from covey.console.playback import Run
from covey.console.scene.palette import Palette

_SIZE_PX = 960, 540
_COVER_MS, _FRAME_MS, _LAST_FRAME_MS = 700, 100, 2500
_COLOURS = 255  # the last of a GIF's 256 marks the pixels that did not change


def render_gif(run: Run, from_s: float, to_s: float, length_s: float) -> bytes:
    """It plays for up to `length_s`, never slower than life, and then rests on its last frame.

    That frame is also its first, which is all that a viewer shows if it does not animate.
    """
    width, height = _SIZE_PX
    speed = max(math.ceil((to_s - from_s) / length_s), 1)
    times_s = [*np.arange(from_s, to_s, speed * _FRAME_MS / 1000).tolist(), to_s]
    run.seek(to_s)
    final, palette = run.snapshot(), Palette()
    for robot in final.robots:
        palette.of(robot.name)
    stage = Stage((width - WIDTH_PX, height), final, run.map(), palette)
    panel = Panel(height, final, speed, palette, run.is_modelled)

    def frame(time_s: float) -> Image.Image:
        run.seek(time_s)
        snapshot, progress = run.snapshot(), (time_s - from_s) / (to_s - from_s)
        page = Image.new("RGB", (width * FINE, height * FINE))
        page.paste(stage.draw(snapshot, run.map()))
        page.paste(panel.draw(snapshot, time_s, progress), ((width - WIDTH_PX) * FINE, 0))
        return page.reduce(FINE)

    # With one palette and no dithering, what stands still is the same in each frame, and is free.
    samples = np.vstack([np.asarray(frame(t)) for t in np.linspace(from_s, to_s, 5)[1:].tolist()])
    colours = Image.fromarray(samples).quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2)
    frames = [frame(t).quantize(palette=colours, dither=Image.Dither.NONE) for t in times_s]
    encoded = io.BytesIO()
    durations_ms = [_COVER_MS, *[_FRAME_MS] * (len(frames) - 1), _LAST_FRAME_MS]
    cover = frames[-1].copy()
    cover.save(encoded, "GIF", save_all=True, append_images=frames, duration=durations_ms, loop=0)
    return encoded.getvalue()
