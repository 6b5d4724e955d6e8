"""The picture on which the model draws a box.

Models give boxes in pixels, thousandths or fractions, whatever they are asked for, and a reply
does not show which of the first two it is in. On a square of 1000 pixels they are the same.
"""

import numpy as np
from PIL import Image as Pillow

from covey.agent.lavira.answers import BOX_SCALE, Shares
from covey.coordination.prompting import labelled
from covey.core.arrays import Image

_VIEW_PX = 980  # a model may round the page up to 1008 pixels, and count in those


def page_of(view: Image) -> Image:
    """With the view at its top left, and black beyond."""
    page = Pillow.new("RGB", (BOX_SCALE, BOX_SCALE))
    page.paste(Pillow.fromarray(labelled(view, "View", _VIEW_PX)))
    return np.asarray(page)


def on_view(view: Image, box: Shares | None) -> Shares | None:
    """The part of a box on the page that is on its view, if any."""
    if box is None:
        return None
    height, width = np.divide(view.shape[:2], max(view.shape[:2])) * _VIEW_PX / BOX_SCALE
    left, top, right, bottom = np.divide(box, (width, height) * 2).clip(max=1).tolist()
    return (left, top, right, bottom) if left < right and top < bottom else None
