"""What is measured of the things that may satisfy a goal. More of each feature is better."""

import numpy as np
from scipy.special import log_expit

from covey.core.arrays import Floats
from covey.perception.association import Extents
from covey.perception.jobs import Query
from covey.perception.records import unit
from covey.perception.relations import gaps_m
from covey.perception.suspects import Suspects

Features = dict[str, Floats]

_CHECKER_GAIN = 112.0  # SigLIP2's own, from cosines to logits
_SIZE_SLACK_M = 0.05
_MOST_MISFIT = 1.5  # in log size, since the usual size may be a guess
_SURROUNDINGS_M = 0.8
_UNRELATED_COSINE = 0.65  # between the detector's embeddings of two things in one place


def in_general(suspects: Suspects) -> Features:
    """That each is there at all."""
    hits = suspects.hits
    return {
        "constant": np.ones(len(hits)),
        "steadiness": np.log((hits + 0.3) / (hits + suspects.misses + 0.3)),
    }


def of_kind(suspects: Suspects, query: Query) -> Features:
    """That each is what the goal's noun names, rather than what some other word does."""
    looks, gain = suspects.extents.embeddings, suspects.gain
    detector = gain * (looks @ query.noun.detector)
    detector_rivals = gain[:, None] * (query.words.detector @ looks.T)[query.rivals].T
    checker = _CHECKER_GAIN * suspects.checker_cosines(query.noun.checker)
    checker_words = _CHECKER_GAIN * suspects.checker_cosines(query.words.checker)
    checker_rivals, checker_relatives = (
        checker_words[:, query.rivals],
        checker_words[:, query.relatives],
    )
    joint_rivals = _soft_max(0.7 * checker_rivals + detector_rivals)
    return {
        "objectness": np.log(suspects.score + 0.01),
        "sightings": np.log((suspects.hits + 0.01) / (suspects.hits + 1)),
        "size": _size_fit(suspects.extents, query.size_m),
        "detector_score": log_expit(detector + suspects.bias),
        "detector_lead": (detector - detector_rivals.max(axis=1)).clip(-3, 2),
        "checker_score": checker,
        "checker_lead": (checker - _soft_max(checker_rivals)).clip(-6, 4),
        "checker_joint_lead": log_expit(0.7 * checker + detector - joint_rivals),
        "checker_lead_on_relatives": log_expit(
            checker - checker_relatives.max(axis=1, initial=-np.inf) + 2
        ),
    }


def as_described(suspects: Suspects, query: Query) -> Features:
    """That each looks as the description's adjectives say."""
    (detector, checker), noun = query.whole, query.noun
    colours = _CHECKER_GAIN * suspects.checker_cosines(query.colours.checker)
    shares = np.exp(colours - _soft_max(colours)[:, None])
    named = shares[:, query.named_colours].sum(axis=1) if query.named_colours else 0.3
    return {
        "detector_likeness": suspects.extents.embeddings @ (detector - noun.detector),
        "checker_likeness": suspects.checker_cosines(checker - noun.checker),
        "checker_score": _CHECKER_GAIN * suspects.checker_cosines(checker),
        "checker_colour": np.log(named + np.full(len(shares), 0.01)),
    }


def as_pictured(suspects: Suspects, query: Query, landmarks: Suspects) -> Features:
    """That each looks like the photo's subject, and stands among the same things."""
    looks, photo, colours = suspects.extents.embeddings, query.whole, query.colours
    return {
        "surroundings": _surroundings(suspects, query, landmarks),
        "detector_likeness": looks @ photo.detector,
        "detector_colour": unit(looks @ colours.detector.T)
        @ unit(colours.detector @ photo.detector),
        "checker_likeness": suspects.checker_cosines(photo.checker),
        "checker_colour": unit(suspects.checker_cosines(colours.checker))
        @ unit(colours.checker @ photo.checker),
        # A photo of a plain specimen is like every other one of its kind, so likeness says less.
        "checker_oddity": np.full(len(looks), -(query.noun.checker @ photo.checker)),
    }


def _size_fit(extents: Extents, usual_m: tuple[float, float]) -> Floats:
    x, y, height_m = (extents.high - extents.low).T
    sides_m = np.array([0.85 * np.hypot(x, y), height_m]).T  # a diagonal overstates a width
    ratios = (sides_m + _SIZE_SLACK_M) / np.add(usual_m, _SIZE_SLACK_M)
    return np.asarray(-np.minimum(abs(np.log(ratios)), _MOST_MISFIT).sum(axis=1))


def _surroundings(suspects: Suspects, query: Query, landmarks: Suspects) -> Floats:
    """How well the photo's other things are matched by things near each suspect. 0 is no idea."""
    if not query.surroundings:
        return np.zeros(len(suspects.rows))
    weights = np.sqrt([other.score for other in query.surroundings])
    low, high, looks = landmarks.extents
    cosines = np.array([other.embedding for other in query.surroundings]) @ looks.T
    near = np.hypot(*gaps_m(suspects.extents, low, high)) < _SURROUNDINGS_M
    near &= suspects.rows[:, None] != landmarks.rows
    best = (near[:, None] * cosines).max(axis=2, initial=0)
    agreement = (best - _UNRELATED_COSINE).clip(-0.15, 0.25) @ weights
    return np.asarray(agreement / np.sqrt(weights.sum() + 0.3))


def _soft_max(logits: Floats) -> Floats:
    """Each row's log of summed exponentials. scipy's takes ten times as long on rows so few."""
    top = logits.max(axis=1)
    return np.asarray(top + np.log(np.exp(logits - top[:, None]).sum(axis=1)))
