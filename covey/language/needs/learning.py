"""Three linear models over sentence embeddings. Each is fitted in closed form, within a second."""

import numpy as np

from covey.core.arrays import Floats

_WHITENING = 0.5
_RIDGE = 1.0


def unit(rows: Floats) -> Floats:
    scaled: Floats = rows / np.linalg.norm(rows, axis=-1, keepdims=True)
    return scaled


def lens(differences: Floats) -> Floats:
    """A matrix that shrinks the directions in which wordings of the same thing differ."""
    spreads, directions = np.linalg.eigh(differences.T @ differences)
    matrix: Floats = directions / np.sqrt(1 + _WHITENING * spreads / spreads.mean()) @ directions.T
    return matrix


def regression(inputs: Floats, outputs: Floats) -> Floats:
    """The ridge weights that take each row of inputs to its row of outputs."""
    kernel = inputs @ inputs.T + _RIDGE * np.eye(len(inputs))
    weights: Floats = inputs.T @ np.linalg.solve(kernel, outputs)
    return weights


def boundary(above: Floats, below: Floats) -> Floats:
    """Weights, and last a bias, that put the one set of rows near 1 and the other near -1."""
    rows, sides = np.vstack([above, below]), np.repeat([1, -1], [len(above), len(below)])
    centre = rows.mean(axis=0)
    weights = regression(rows - centre, sides - sides.mean())
    return np.append(weights, sides.mean() - centre @ weights)
