"""What is measured of the things that may satisfy a goal. More of each feature is better."""

import numpy as np
from scipy.special import log_expit

from covey.core.arrays import Floats
from covey.perception.association import Extents
from covey.perception.hearsay import BEST_LEAD
from covey.perception.jobs import Query
from covey.perception.records import unit
from covey.perception.relations import gaps_m
from covey.perception.suspects import Landmarks, Suspects

Features = dict[str, Floats]

_CHECKER_GAIN = 112.0  # SigLIP2's own, from cosines to logits
_SIZE_SLACK_M = 0.05
_MOST_MISFIT = 1.5  # in log size, since the usual size may be a guess
_SURROUNDINGS_M = 0.8
_UNRELATED_COSINE = 0.65  # between the detector's embeddings of two things in one place
_HEARSAY_BIAS = -2.0
# About what the detector gives a thing that does match a photo, and a description's adjectives.
_USUAL_LIKENESS, _USUAL_LIKENESS_TO_WORDS = 0.8, 0.02
_AT_BEST = {
    "detector_likeness": 0.06,
    "detector_lead": BEST_LEAD,
    "checker_joint_lead": 0.0,
    "surroundings": 0.25,
}


def in_general(suspects: Suspects) -> Features:
    """That each is there at all."""
    hits = suspects.hits
    return {
        "constant": np.ones(len(hits)),
        "steadiness": np.log((hits + 0.3) / (hits + suspects.misses + 0.3)),
    }


def of_kind(suspects: Suspects, query: Query) -> Features:
    """That each is what the goal's noun names, rather than what some other word does."""
    looks, gain, share = suspects.extents.embeddings, suspects.gain, suspects.share
    detector = gain * (looks @ query.noun.detector)
    detector_rivals = gain[:, None] * (query.words.detector @ looks.T)[query.rivals].T
    # What other detectors saw counts as a lead over every rival alike.
    detector = share * detector + (1 - share) * suspects.hearsay_lead
    detector_rivals *= share[:, None]
    bias = share * suspects.bias + (1 - share) * _HEARSAY_BIAS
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
        "detector_score": log_expit(detector + bias),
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
    likeness = suspects.extents.embeddings @ (detector - noun.detector)
    return {
        "detector_likeness": _if_seen(likeness, suspects, query, _USUAL_LIKENESS_TO_WORDS),
        "checker_likeness": suspects.checker_cosines(checker - noun.checker),
        "checker_score": _CHECKER_GAIN * suspects.checker_cosines(checker),
        "checker_colour": np.log(named + np.full(len(shares), 0.01)),
    }


def as_pictured(suspects: Suspects, query: Query, landmarks: Landmarks) -> Features:
    """That each looks like the photo's subject, and stands among the same things."""
    looks, photo, colours = suspects.extents.embeddings, query.whole, query.colours
    colour = unit(looks @ colours.detector.T) @ unit(colours.detector @ photo.detector)
    return {
        "surroundings": suspects.share * _surroundings(suspects, query, landmarks),
        "detector_likeness": _if_seen(looks @ photo.detector, suspects, query, _USUAL_LIKENESS),
        "detector_colour": _if_seen(colour, suspects, query, _USUAL_LIKENESS),
        "checker_likeness": suspects.checker_cosines(photo.checker),
        "checker_colour": unit(suspects.checker_cosines(colours.checker))
        @ unit(colours.checker @ photo.checker),
        # A photo of a plain specimen is like every other one of its kind, so likeness says less.
        "checker_oddity": np.full(len(looks), -(query.noun.checker @ photo.checker)),
    }


def at_best(features: Features, suspects: Suspects) -> Features:
    """As they would be if all that this robot cannot read were in each suspect's favour."""
    is_unread = suspects.share < 1
    return features | {
        name: np.where(is_unread, np.maximum(features[name], best), features[name])
        for name, best in _AT_BEST.items()
        if name in features
    }


def _if_seen(measured: Floats, suspects: Suspects, query: Query, usual: float) -> Floats:
    """Where the detector has no view on looks, a thing is given the benefit of the doubt."""
    share = suspects.share * query.sees_looks
    return np.asarray(share * measured + (1 - share) * usual)


def _size_fit(extents: Extents, usual_m: tuple[float, float]) -> Floats:
    x, y, height_m = (extents.high - extents.low).T
    sides_m = np.array([0.85 * np.hypot(x, y), height_m]).T  # a diagonal overstates a width
    ratios = (sides_m + _SIZE_SLACK_M) / np.add(usual_m, _SIZE_SLACK_M)
    return np.asarray(-np.minimum(abs(np.log(ratios)), _MOST_MISFIT).sum(axis=1))


def _surroundings(suspects: Suspects, query: Query, landmarks: Landmarks) -> Floats:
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
