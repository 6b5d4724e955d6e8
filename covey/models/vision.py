"""The two image models, for pictures of any size."""

from dataclasses import dataclass

import numpy as np
from PIL import Image as Pillow

from covey.core.arrays import Floats, Image
from covey.models.catalogue import CHECKER, DETECTOR
from covey.models.runtime import load_image_tower

_GREY = (124, 116, 104)  # OWL-ViT's mean colour, which it normalises to zero


@dataclass(frozen=True, eq=False)
class Proposals:
    """A box for each patch of an image, before any word is chosen."""

    boxes_px: Floats  # left, top, right, bottom
    embeddings: Floats
    gain: Floats
    bias: Floats

    def logits(self, words: Floats) -> Floats:
        """How well each box fits each embedded word: (boxes, words)."""
        logits: Floats = self.embeddings @ words.T * self.gain[:, None] + self.bias[:, None]
        return logits


class Detector:
    """OWL-ViT."""

    def __init__(self, device: str, threads: int) -> None:
        self._tower = load_image_tower(DETECTOR, device, threads)

    def propose(self, image: Image) -> Proposals:
        height, width = image.shape[:2]
        zoom = min(DETECTOR.input_px[0] / width, DETECTOR.input_px[1] / height)
        fitted_px = max(1, round(width * zoom)), max(1, round(height * zoom))
        canvas = Pillow.new("RGB", DETECTOR.input_px, _GREY)
        canvas.paste(Pillow.fromarray(image).resize(fitted_px, Pillow.Resampling.BICUBIC))
        boxes, embeddings, gain, bias = self._tower(np.asarray(canvas))

        centres, sizes = np.split(boxes * np.tile(DETECTOR.input_px, 2) / zoom, 2, axis=1)
        corners = np.hstack([centres - sizes / 2, centres + sizes / 2])
        on_image = (centres < (width, height)).all(axis=1)
        corners = corners.clip(0, (width, height, width, height))
        return Proposals(corners[on_image], embeddings[on_image], gain[on_image], bias[on_image])


class Checker:
    """SigLIP2."""

    def __init__(self, device: str, threads: int) -> None:
        self._tower = load_image_tower(CHECKER, device, threads)

    def embed(self, image: Image) -> Floats:
        squeezed = Pillow.fromarray(image).resize(CHECKER.input_px, Pillow.Resampling.BILINEAR)
        return self._tower(np.asarray(squeezed))[0]
