"""What a robot's cameras see, and what it makes of that. It runs no model for the purpose.

Only keyframes go to the detector, so a camera shows its last keyframe while that is fresh. After
that it shows its latest frame, and marks the known objects that are in view.
"""

import io
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image as Pillow

from covey.coordination.intents import Intent
from covey.coordination.reports import CameraView, Mark, line
from covey.core.arrays import Floats, Image
from covey.core.camera import Frame
from covey.core.geometry import Pose, transform
from covey.core.sensors import Observation
from covey.models.vocabulary import BACKGROUND
from covey.perception.jobs import Detect, Detected, Detection, Job, Result
from covey.perception.perceiver import KnownObject

_FRESH_S = 2.5
_SIDE_PX, _SIDE_OF_SEVERAL_PX = 480, 320
_QUALITY, _QUALITY_IF_SMALL = 60, 85
_SMALL_PX = 320
_LEAST_SCORE = 0.15  # weaker boxes count as evidence, but would bury the picture
_MAX_MARKS = 10  # for each camera
_NEAREST_M = 0.1
_DEPTH_SLACK_M = 0.15
_LEAST_SHOWN = 0.15  # of an object's outline, by depth
_LEAST_SIDE = 0.02  # of the picture


class _Shot(NamedTuple):
    image: Image
    taken_s: float
    marks: list[Mark]


class _Keyframe(NamedTuple):
    image: Image
    taken_s: float
    detections: tuple[Detection, ...]


class Viewfinder:
    def __init__(self) -> None:
        self._latest: dict[int, tuple[Frame, float]] = {}  # by camera, with when it came
        self._odometry: Pose | None = None
        self._awaited: dict[int, tuple[Detect, float]] = {}  # by job id
        self._keyframes: dict[int, _Keyframe] = {}  # by camera

    def sense(self, observation: Observation) -> None:
        self._odometry = observation.pose
        self._latest |= {frame.eye: (frame, observation.time_s) for frame in observation.frames}

    def expect(self, jobs: Sequence[Job], now_s: float) -> None:
        self._awaited |= {job.id: (job, now_s) for job in jobs if isinstance(job, Detect)}

    def accept(self, results: Sequence[Result]) -> None:
        for result in results:
            if (awaited := self._awaited.pop(result.id, None)) and isinstance(result, Detected):
                job, taken_s = awaited
                self._keyframes[job.eye] = _Keyframe(job.image, taken_s, result.detections)

    def view(
        self,
        inquiries: tuple[str, ...],
        now_s: float,
        intent: Intent | None,
        objects: Callable[[], Sequence[KnownObject]],
    ) -> CameraView:
        if not (self._latest and self._odometry and intent):
            return CameraView(inquiries=inquiries, age_s=0, jpeg=None, marks=())
        odometry_from_map = (self._odometry @ Pose(*intent.at, intent.yaw).inverse()).matrix()
        shots = []
        for eye, (frame, taken_s) in sorted(self._latest.items()):
            keyframe = self._keyframes.get(eye)
            if keyframe and abs(taken_s - keyframe.taken_s) <= _FRESH_S:
                shots.append(_Shot(keyframe.image, keyframe.taken_s, _detected(keyframe)))
            else:
                marks = itertools.islice(_in_view(frame, odometry_from_map, objects()), _MAX_MARKS)
                shots.append(_Shot(frame.rgb, taken_s, list(marks)))
        picture, marks_of_all = _side_by_side(shots)
        age_s = max(now_s - min(shot.taken_s for shot in shots), 0)
        return CameraView(
            inquiries=inquiries, age_s=age_s, jpeg=as_jpeg(picture), marks=marks_of_all
        )


def as_jpeg(picture: Pillow.Image) -> bytes:
    encoded = io.BytesIO()
    quality = _QUALITY if max(picture.size) > _SMALL_PX else _QUALITY_IF_SMALL
    picture.save(encoded, "JPEG", quality=quality, optimize=True)
    return encoded.getvalue()


def _detected(keyframe: _Keyframe) -> list[Mark]:
    things = (
        d for d in keyframe.detections if d.score >= _LEAST_SCORE and d.label not in BACKGROUND
    )
    size = keyframe.image.shape[1::-1]
    return [
        _mark(each.label, min(each.score, 1), np.reshape(each.box_px, (2, 2)) / size)
        for each in sorted(things, key=lambda each: -each.score)[:_MAX_MARKS]
    ]


def _in_view(
    frame: Frame, odometry_from_map: Floats, objects: Sequence[KnownObject]
) -> Iterator[Mark]:
    """The objects at whose place the depth image shows a surface."""
    camera_from_map = np.linalg.inv(frame.world_from_camera) @ odometry_from_map
    lens, size = frame.intrinsics, np.array(frame.depth_m.shape[::-1])
    for known in objects:
        spans = zip(known.box.low, known.box.high, strict=True)
        corners = transform(camera_from_map, np.array([*itertools.product(*spans)]))
        if corners[:, 2].mean() < _NEAREST_M:
            continue
        depths_m = corners[:, 2].clip(min=_NEAREST_M)
        pixels = corners[:, :2] / depths_m[:, None] * (lens.fx, lens.fy) + (lens.cx, lens.cy)
        outline = np.array([pixels.min(axis=0), pixels.max(axis=0)]).clip(0, size)
        (left, top), (right, bottom) = outline.astype(int)
        seen_m = frame.depth_m[top:bottom, left:right]
        near_m, far_m = depths_m.min() - _DEPTH_SLACK_M, depths_m.max() + _DEPTH_SLACK_M
        is_large = min((outline[1] - outline[0]) / size) >= _LEAST_SIDE and seen_m.size
        if is_large and np.mean((seen_m > near_m) & (seen_m < far_m)) >= _LEAST_SHOWN:
            yield _mark(known.label, None, outline / size)


def _mark(label: str, score: float | None, corners: Floats) -> Mark:
    box = np.nan_to_num(corners).clip(0, 1).round(3).ravel().tolist()
    return Mark(label=line(label), score=score, box=box)


def _side_by_side(shots: Sequence[_Shot]) -> tuple[Pillow.Image, tuple[Mark, ...]]:
    pictures = [Pillow.fromarray(shot.image) for shot in shots]
    side_px = _SIDE_PX if len(shots) == 1 else _SIDE_OF_SEVERAL_PX
    for picture in pictures:
        picture.thumbnail((side_px, side_px))
    columns = math.ceil(math.sqrt(len(shots)))
    cell = np.max([picture.size for picture in pictures], axis=0)
    width, height = (cell * (columns, math.ceil(len(shots) / columns))).tolist()
    sheet, marks = Pillow.new("RGB", (width, height)), []
    for number, (shot, picture) in enumerate(zip(shots, pictures, strict=True)):
        left, top = (cell * (number % columns, number // columns)).tolist()
        sheet.paste(picture, (left, top))
        for mark in shot.marks:
            corners_px = np.reshape(mark.box, (2, 2)) * picture.size + (left, top)
            marks.append(_mark(mark.label, mark.score, corners_px / sheet.size))
    return sheet, tuple(marks)
