"""What the real models said in a toured house, beside the truth at the stand-in's resolution."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.core.camera import Frame
from covey.core.goals import Goal, decode_jpeg, encode_jpeg
from covey.models.networks import Networks
from covey.models.vocabulary import BACKGROUND
from covey.perception.boxes import cut_out
from covey.perception.jobs import Detection, Embed, Job, Result
from covey.perception.photos import look_at_photo
from covey.perception.reading import Pictured
from covey.perception.worker import detect, run_job
from covey.sim.modelled.glimpses import Glimpse, Shot, glimpses, object_share, overlaps
from covey.sim.modelled.proposals import MOST_OBJECT_IN_CLUTTER
from covey.sim.perceptions import MODELLED, lens_for
from tools.calibration.goals import Trial
from tools.calibration.survey import Survey, survey
from tools.calibration.tours import Keyframe, Tour

WHOLE, PART, CLUTTER = range(3)

_LEAST_IOU = 0.45  # of a box that is around an object
_SPOT_CHECKS = 70
_CROP_SIDE_PX = 192


class Boxes(NamedTuple):
    """A frame's detections, best first, sorted by what they are on."""

    boxes: Floats  # in shares of the image
    kinds: Ints
    glimpses: Ints  # of the object that each is around or on, or -1


class Check(NamedTuple):
    """What the checker made of a crop, or with no box of a whole view."""

    keyframe: int
    box_px: tuple[float, float, float, float] | None
    embedding: Floats


@dataclass(frozen=True, eq=False)
class House:
    tour: Tour  # at the stand-in's resolution
    detections: list[tuple[Detection, ...]]  # of each keyframe, on the real image
    photos: dict[int, Pictured]
    checks: list[Check]
    trials: list[Trial]
    survey: Survey


def record_house(tour: Tour, trials: list[Trial], networks: Networks) -> House:
    checks = []

    def run(job: Job) -> Result:
        result = run_job(job, networks)
        if isinstance(job, Embed):
            checks.append(Check(int(job.taken_s), job.box_px, result.embedding))
        return result

    surveyed = survey(tour, trials, run)
    photos = {
        index: look_at_photo(networks, Goal("", "photo", "photo", jpeg), None)
        for index, jpeg in tour.photos.items()
    }
    detections = [detect(keyframe.frame.rgb, (), networks) for keyframe in tour.keyframes]
    return House(
        replace(tour, keyframes=[_coarse(keyframe) for keyframe in tour.keyframes]),
        detections,
        photos,
        [*checks, *_spot_checks(tour, detections, networks)],
        trials,
        surveyed,
    )


def shot_of(keyframe: Keyframe) -> Shot:
    frame = keyframe.frame
    depth_m = frame.depth_m
    for shift in (1, -1, 2):  # a dropout takes its neighbour's depth
        depth_m = np.where(np.isnan(depth_m), np.roll(depth_m, shift, axis=1), depth_m)
    return Shot(frame.intrinsics, frame.world_from_camera, depth_m, keyframe.owners)


def views_of(tour: Tour) -> list[tuple[Shot, list[Glimpse]]]:
    return [(shot, glimpses(shot, tour.objects)) for shot in map(shot_of, tour.keyframes)]


def sort_boxes(
    detections: Sequence[Detection], image_px: tuple[int, int], shot: Shot, seen: Sequence[Glimpse]
) -> Boxes:
    """An object's best box is its whole, and any further one is counted with its parts."""
    boxes = np.reshape([one.box_px for one in detections], (-1, 4)) / (image_px * 2)
    outlines = np.reshape([one.box for one in seen], (-1, 4))
    kinds, hosts = np.full(len(boxes), CLUTTER), np.full(len(boxes), -1)
    for row, box in enumerate(boxes):
        fits = overlaps(box, outlines)
        if fits.max(initial=0) > _LEAST_IOU:
            kinds[row] = PART if fits.argmax() in hosts[kinds == WHOLE] else WHOLE
            hosts[row] = fits.argmax()
        elif seen and object_share(box, shot) >= MOST_OBJECT_IN_CLUTTER:
            owners = shot.object_index[shot.window(box)]
            kinds[row] = PART
            hosts[row] = np.argmax([np.count_nonzero(owners == one.object_index) for one in seen])
    return Boxes(boxes, kinds, hosts)


def _spot_checks(
    tour: Tour, detections: Sequence[Sequence[Detection]], networks: Networks
) -> Iterator[Check]:
    """Robots check their best crops, so poor ones have to be asked for."""
    boxes = [(n, one) for n, each in enumerate(detections) for one in each]
    boxes = [(n, one) for n, one in boxes if one.label not in BACKGROUND]
    for row in np.random.default_rng(tour.seed).permutation(len(boxes))[:_SPOT_CHECKS]:
        number, box_px = boxes[row][0], boxes[row][1].box_px
        jpeg = encode_jpeg(cut_out(tour.keyframes[number].frame.rgb, box_px), _CROP_SIDE_PX)
        yield Check(number, box_px, networks.embed(decode_jpeg(jpeg)))


def _coarse(keyframe: Keyframe) -> Keyframe:
    frame, lens = keyframe.frame, lens_for(MODELLED)
    step = frame.intrinsics.width // lens.width
    rgb, depth_m, owners = (
        image[step // 2 :: step, step // 2 :: step].copy()
        for image in (frame.rgb, frame.depth_m, keyframe.owners)
    )
    return replace(
        keyframe, frame=Frame(rgb, depth_m, lens, frame.world_from_camera), owners=owners
    )
