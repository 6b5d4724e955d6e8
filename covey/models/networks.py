"""All that perception asks of the two models, and the real networks that answer it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from covey.core.arrays import Floats, Image
from covey.models.catalogue import MODELS
from covey.models.fetch import prepare_models
from covey.models.runtime import choose_device, embed_texts
from covey.models.vision import Checker, Detector, Proposals
from covey.models.vocabulary import PHRASES, WORDS, Embeddings, load_phrases


class Networks(Protocol):
    @property
    def vocabulary(self) -> Embeddings:
        """A row for each of the vocabulary's words."""

    def read(self, texts: Sequence[str]) -> Embeddings:
        """A row for each noun phrase."""

    def propose(self, image: Image, skip_plain: bool = False) -> Proposals:
        """The detector's boxes."""

    def embed(self, image: Image) -> Floats:
        """The checker's unit embedding."""


class Pretrained:
    """OWL-ViT and SigLIP2, fetched if need be."""

    def __init__(self, threads: int, device: str = "auto") -> None:
        self.device = choose_device(device)
        prepare_models()
        self._phrases = load_phrases()
        self.vocabulary = self._phrases.rows(slice(len(WORDS)))
        self._threads = threads
        self._detector = Detector(self.device, threads)
        self._checker = Checker(self.device, threads)

    def read(self, texts: Sequence[str]) -> Embeddings:
        new = [text for text in texts if text not in PHRASES]
        rows = [[*PHRASES, *new].index(text) for text in texts]
        by_model = (
            np.vstack([stored, *(embed_texts(model, new, self._threads) if new else ())])
            for model, stored in zip(MODELS, self._phrases, strict=True)
        )
        return Embeddings(*(embeddings[rows] for embeddings in by_model))

    def propose(self, image: Image, skip_plain: bool = False) -> Proposals:
        return self._detector.propose(image, skip_plain)

    def embed(self, image: Image) -> Floats:
        return self._checker.embed(image)
