"""The weights of `matching`'s features, as fitted by `tools/calibrate_matching.py --write`."""

WEIGHTS: dict[str, dict[str, float]] = {
    "category, unchecked": {
        "constant": 3.0,
        "sightings": 1.0,
        "steadiness": 1.0,
        "detector_score": 0.8,
        "detector_lead": 1.2,
    },
    "category, checked": {
        "constant": 4.0,
        "sightings": 0.8,
        "steadiness": 1.0,
        "detector_score": 0.8,
        "detector_lead": 0.9,
        "checker_lead": 0.6,
    },
    "photo, unchecked": {"constant": -8.0, "detector_likeness": 9.0, "detector_kind": 0.3},
    "photo, checked": {"constant": -25.5, "detector_likeness": 10.0, "checker_likeness": 20.0},
    "description, unchecked": {"constant": 0.0, "detector_kind": 1.0},
    "description, checked": {"constant": 0.0, "checker_kind": 1.0, "checker_likeness": 70.0},
}
