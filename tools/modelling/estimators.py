"""The statistics behind the table: linear-Gaussian responses, a Gaussian process, and rates."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.spatial.distance import pdist
from scipy.special import expit

from covey.core.arrays import Floats, Ints
from covey.sim.modelled.dice import Occasion
from covey.sim.modelled.table import Noise, Rate, Response

_NOISE_RANK = 40
_BASE_RIDGE = 3.0
_WELL_MEASURED = 0.35  # a signal's doubt, as a share of how far it may be from its prediction
_OFFSET_PRIOR = 0.6  # the spread of a category's offset to a rate, and of a model's on top of it


class Sample(NamedTuple):
    """Embeddings, a row each, and the circumstances of each."""

    values: Floats
    conditions: Floats
    models: Ints  # rows of the table's furniture, or -1
    occasions: Sequence[Occasion]
    followed: Floats | None = None  # what the detector's reading of the same box suggests


class Signals(NamedTuple):
    """A row for each furniture model."""

    means: Floats
    novelty: Floats
    surprises: Floats  # how far each was from what the others predict, or NaN if not surveyed


def fit_response(sample: Sample, axes: Floats) -> tuple[Response, Floats]:
    """For the `axes_of` each row's thing. Also returns the errors."""
    values, conditions, signals = sample.values, sample.conditions, axes[:, 0]
    ridge = _BASE_RIDGE * np.diag(np.arange(conditions.shape[1]) > 0)
    to_base = np.linalg.solve(conditions.T @ conditions + ridge, conditions.T)
    followed = np.zeros_like(values) if sample.followed is None else sample.followed
    terms = np.stack([*(column[:, None] * signals for column in conditions.T), followed])
    table = (terms - conditions @ (to_base @ terms)).reshape(len(terms), -1)
    weights = np.linalg.solve(table @ table.T + 1e-3 * np.eye(len(terms)), table @ values.ravel())
    rest = values - np.tensordot(weights, terms, 1)
    base = to_base @ rest
    errors = rest - conditions @ base

    log_scale = to_base @ np.log(np.linalg.norm(errors, axis=1))
    standard = errors / np.exp(conditions @ log_scale)[:, None]
    noise = fit_noise(standard, axes)
    # Gaussian noise varies in length by itself, the more so the fewer its strong directions.
    strengths = np.square(noise.directions).sum(axis=1)
    plain = np.square(strengths).sum() / (2 * np.square(standard).sum(axis=1).mean() ** 2)
    roughness = np.sqrt(max(np.log(np.linalg.norm(standard, axis=1)).var() - plain, 0))
    variances = variance_components(standard, sample.occasions, sample.models)
    shares = variances / variances.sum()
    return Response(base, weights[:-1], log_scale, roughness, noise, shares, weights[-1]), errors


def fit_noise(errors: Floats, axes: Floats) -> Noise:
    """A covariance common to all rows, plus one variance along the signal and one for the rest."""
    covariance = errors.T @ errors / len(errors)
    groups = axes[:, :1], axes[:, 1:]
    means = [np.tensordot(group, group, ((0, 1), (0, 1))) / len(errors) for group in groups]
    # Least squares on the outer products of the errors, written with inner products.
    gram = [
        [
            np.square(ours @ theirs.swapaxes(1, 2)).sum() / len(errors) - np.vdot(one, other)
            for theirs, other in zip(groups, means, strict=True)
        ]
        for ours, one in zip(groups, means, strict=True)
    ]
    excess = [
        np.square(group @ errors[..., None]).sum() / len(errors) - np.vdot(mean, covariance)
        for group, mean in zip(groups, means, strict=True)
    ]
    along = np.linalg.lstsq(gram, excess)[0].clip(min=0)
    covariance -= np.tensordot(along, means, 1)
    variances, vectors = (part[..., -_NOISE_RANK:] for part in np.linalg.eigh(covariance))
    directions = (vectors * np.sqrt(variances.clip(min=0))).T
    floor = np.sqrt((covariance.diagonal() - np.square(directions).sum(axis=0)).clip(min=0))
    return Noise(directions, floor, np.repeat(np.sqrt(along), (1, axes.shape[1] - 1)))


def variance_components(errors: Floats, occasions: Sequence[Occasion], models: Ints) -> Floats:
    """The variance at each level of an occasion, from how two errors on one model differ."""
    levels, differs, halved = _levels(occasions), [], []
    for model in np.unique(models):
        rows = np.flatnonzero(models == model)
        first, second = rows[np.array(np.triu_indices(len(rows), 1))]
        differs.append(levels[:, first] != levels[:, second])
        halved.append(pdist(errors[rows], "sqeuclidean") / 2)
    return nnls(np.hstack(differs).T.astype(float), np.concatenate(halved))[0]


def fit_signals(sample: Sample, clues: Sequence[Floats], kernels: Sequence[Floats]) -> Signals:
    """A well surveyed model's signal is as measured. Others' are predicted, and marked as novel.

    The prediction is a multiple of each of `clues`, plus a Gaussian process over the models.
    """
    surveyed, models = np.unique(sample.models, return_inverse=True)
    members, levels = models == np.arange(len(surveyed))[:, None], _levels(sample.occasions)
    measured = members @ sample.values / members.sum(axis=1, keepdims=True)
    for _ in range(2):
        measured -= measured.mean(axis=0)
        response, errors = fit_response(sample, measured[models, None])
        strength = sample.conditions @ response.strength
        scale = np.exp(sample.conditions @ response.log_scale)
        weights = members * strength / scale**2
        weights /= (weights @ strength)[:, None]
        measured += weights @ errors

    # Looks that share an error count for less than their number.
    doubts = np.zeros(len(surveyed))
    for share, keys in zip(response.persistence, levels, strict=True):
        doubts += [share * np.square(np.bincount(keys, row)).sum() for row in weights * scale]
    doubts *= variance_components(errors / scale[:, None], sample.occasions, models).sum()
    return _gaussian_process(measured - measured.mean(axis=0), doubts, surveyed, clues, kernels)


def fit_rate(
    counts: Floats, conditions: Floats, models: Ints, categories: Sequence[str], is_chance: bool
) -> tuple[Rate, Floats]:
    """Logistic or Poisson regression. Also returns the fitted values."""
    _, kinds = np.unique(categories, return_inverse=True)
    effects = np.hstack([np.eye(kinds.max() + 1)[kinds], np.eye(len(kinds))])
    table, known = np.hstack([conditions, effects[models]]), conditions.shape[1]
    precision = np.r_[np.full(known, 0.01), np.full(effects.shape[1], _OFFSET_PRIOR**-2)]
    weights = np.zeros(table.shape[1])
    for _ in range(12):  # Newton's method
        fitted = expit(table @ weights) if is_chance else np.exp(table @ weights)
        variance = fitted * (1 - fitted) if is_chance else fitted
        covariance = np.linalg.inv(table.T * variance @ table + np.diag(precision))
        weights += (covariance @ (table.T @ (counts - fitted) - precision * weights)).clip(-1, 1)
    doubts = np.sqrt(np.einsum("md,md->m", effects @ covariance[known:, known:], effects))
    return Rate(weights[:known], effects @ weights[known:], doubts), fitted


def _levels(occasions: Sequence[Occasion]) -> Ints:
    """A number for each distinct key: (levels, rows)."""
    numbers: dict[Hashable, int] = {}
    return np.array([[numbers.setdefault(key, len(numbers)) for key in one] for one in occasions]).T


def _gaussian_process(
    measured: Floats, doubts: Floats, rows: Ints, clues: Sequence[Floats], kernels: Sequence[Floats]
) -> Signals:
    """Variances here are summed over the dimensions."""
    clues = np.stack([clue - clue[rows].mean(axis=0) for clue in clues])
    multiples = np.linalg.lstsq(clues[:, rows].reshape(len(clues), -1).T, measured.ravel())[0]
    prior = np.tensordot(multiples, clues, 1)
    rest, pairs = measured - prior[rows], np.ix_(rows, rows)
    scatter, parts = rest @ rest.T, np.stack([kernel[pairs] for kernel in kernels])

    def misfit(logs: Floats) -> tuple[float, Floats]:
        covariance = np.tensordot(np.exp(logs), parts, 1) + np.diag(doubts)
        inverse = np.linalg.inv(covariance)
        slope = np.tensordot(parts, inverse - inverse @ scatter @ inverse) * np.exp(logs)
        return np.linalg.slogdet(covariance)[1] + np.sum(inverse * scatter), slope

    start = np.full(len(kernels), np.log(scatter.diagonal().mean() / len(kernels)))
    kernel = np.tensordot(np.exp(minimize(misfit, start, jac=True).x), np.stack(kernels), 1)
    inverse = np.linalg.inv(kernel[pairs] + np.diag(doubts))
    gains = kernel[:, rows] @ inverse
    left = kernel.diagonal() - np.einsum("mn,mn->m", gains, kernel[:, rows])

    left_out = 1 / inverse.diagonal()  # the variance of each measurement, given the others
    surprises = np.full(prior.shape, np.nan)
    surprises[rows] = inverse @ rest * np.sqrt(left_out * (left_out - doubts))[:, None]
    means, novelty = prior + gains @ rest, np.sqrt(left / np.mean(left_out - doubts))
    # Smoothing pulls a model toward its name, and so hides the very confusions that it causes.
    known = doubts < _WELL_MEASURED * left_out
    means[rows[known]], novelty[rows[known]] = measured[known], 0
    return Signals(means, novelty, surprises)
