"""Finding how two maps of one floor lie in each other."""

from covey.mapping.alignment.registration import check_open3d
from covey.mapping.alignment.survey import Fit, Landmark, Survey
from covey.mapping.alignment.verdict import align

__all__ = ["Fit", "Landmark", "Survey", "align", "check_open3d"]
