"""The weights of `matching`'s features, as fitted by `tools/calibrate_matching.py --write`."""

WEIGHTS: dict[str, dict[str, float]] = {
    "category, unchecked": {
        "constant": 0.719,
        "objectness": 0.591,
        "sightings": 0.853,
        "steadiness": 0.6,
        "detector_score": 0.333,
        "detector_lead": 0.621,
    },
    "category, checked": {
        "constant": -0.073,
        "objectness": 0.584,
        "sightings": 0.649,
        "steadiness": 0.6,
        "detector_score": 0.0,
        "detector_lead": 0.14,
        "checker_score": 0.174,
        "checker_lead": 0.826,
        "checker_lead_on_relatives": 1.535,
    },
    "photo, unchecked": {
        "constant": -6.052,
        "objectness": 0.0,
        "sightings": 0.0,
        "steadiness": 0.6,
        "detector_likeness": 5.8,
        "detector_kind": 0.37,
    },
    "photo, checked": {
        "constant": -32.429,
        "objectness": 0.0,
        "sightings": 0.0,
        "steadiness": 0.6,
        "detector_likeness": 0.533,
        "checker_likeness": 37.031,
        "detector_kind": 0.0,
        "checker_kind": 0.2,
    },
    "description, unchecked": {
        "constant": 0.162,
        "objectness": 0.24,
        "sightings": 0.0,
        "steadiness": 0.6,
        "detector_likeness": 25.367,
        "detector_kind": 0.91,
    },
    "description, checked": {
        "constant": 0.699,
        "objectness": 0.16,
        "sightings": 0.0,
        "steadiness": 0.6,
        "detector_likeness": 10.168,
        "checker_likeness": 68.272,
        "detector_kind": 0.0,
        "checker_kind": 0.994,
    },
    "scale": {"constant": 0.674, "merit": 1.119},
}

SINGLE_FRAME_THRESHOLDS = {"category": 0.25, "photo": 0.8, "description": 0.25}
