"""From the table's reduced spaces to vectors like the real models' own."""

import numpy as np
from scipy.fft import dct

from covey.core.arrays import Floats
from covey.models.catalogue import Model
from covey.perception.records import unit

REST = 160


def widened(reduced: Floats, model: Model, normals: Floats, is_text: bool = False) -> Floats:
    """Unit vectors of the model's size, with the same products between pictures and words.

    What the reduction left out is made up from `REST` normals a row, in dimensions that pictures
    and words do not share. The cosine transform then spreads all evenly, as int8 records need.
    """
    *rows, kept = reduced.shape
    missing = np.sqrt(np.maximum(1 - np.square(reduced).sum(axis=-1, keepdims=True), 0))
    wide = np.zeros((*rows, model.dimensions))
    wide[..., :kept] = reduced
    start = kept + REST * is_text
    wide[..., start : start + REST] = missing * unit(normals)
    return np.asarray(dct(unit(wide), norm="ortho"), np.float32)
