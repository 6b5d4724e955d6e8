"""From a path and the user's options to a recording, with everything checked up front."""

import math
from pathlib import Path

import numpy as np

from covey.core.camera import Intrinsics
from covey.core.errors import InputError
from covey.core.paths import on_disk
from covey.deploy.recordings.agents import open_agents, parts_in
from covey.deploy.recordings.agreement import Agreement
from covey.deploy.recordings.bag import open_bag
from covey.deploy.recordings.bag_choices import Choices
from covey.deploy.recordings.bag_reading import is_bag
from covey.deploy.recordings.image_files import ImageFiles, Listing, check_images
from covey.deploy.recordings.pinholes import checked_pinhole, read_pinhole
from covey.deploy.recordings.recording import Pinhole, Recording, Size, spread
from covey.deploy.recordings.seven_scenes import list_seven_scenes, sequences_in
from covey.deploy.recordings.tum import LISTS, list_tum

_VGA = (640, 480)
_USUAL_UNITS_PER_M = (1000.0, 5000.0, 4000.0, 10000.0, 6553.5, 256.0, 100.0, 1.0)
_PLAUSIBLE_MEDIAN_M = (0.1, 20.0)
_FARTHEST_POSE_M = 1e4  # beyond it, map.ply's 32-bit floats no longer hold millimetres
_SOUND_AGREEMENT = 0.4
_NO_CHOICES = Choices()


def open_recording(
    path: Path,
    intrinsics: Pinhole | None = None,
    depth_scale: float | None = None,
    choices: Choices = _NO_CHOICES,
) -> Recording:
    """Open a TUM RGB-D, 7-Scenes or 3DMatch folder, a ROS 2 bag or an agent's recording.

    `depth_scale` is in units a metre. What is not given is read from it or else assumed,
    and the recording's `notes` say which.
    """
    if depth_scale is not None and not 1e-6 < depth_scale < 1e9:
        raise InputError(
            f"--depth-scale {depth_scale:g} is not a usable number of units a metre. "
            "Give 1000 for millimetres, or 5000 for TUM's images."
        )
    listing = _list(path)
    if listing is None and parts_in(path):
        if intrinsics or depth_scale or any(choices):
            raise InputError(
                f"{path} is an agent's recording, which describes itself. Leave out the options "
                "for intrinsics, depth scale, topics and frames."
            )
        return open_agents(path)
    if listing is None:
        recording = open_bag(path, choices, intrinsics, depth_scale)
    elif any(choices):
        raise InputError(f"{path} is no ROS 2 bag, so leave out the options for topics and frames.")
    else:
        recording = _open_folder(listing, path, intrinsics, depth_scale)
    _check_reach(recording, path)
    _check_median_depth(recording, path)
    recording.notes.extend(_check_agreement(recording, path, depth_scale is not None))
    return recording


def _open_folder(
    listing: Listing, path: Path, intrinsics: Pinhole | None, depth_scale: float | None
) -> Recording:
    colour_size = check_images([shot.colour for shot in listing.shots], is_depth=False)
    depth_size = check_images([shot.depth for shot in listing.shots], is_depth=True)
    notes = [*listing.notes, *_compare_sizes(colour_size, depth_size, path)]

    colour_crop = 1.0
    if intrinsics is not None:
        lens = checked_pinhole(intrinsics, "--intrinsics", depth_size, colour_size)
    elif file := _intrinsics_file(path):
        lens = checked_pinhole(read_pinhole(file), str(file), depth_size, colour_size)
        notes.append(f"Using the intrinsics in {file}.")
    else:
        lens, colour_crop = _usual_lens(listing, depth_size, path), listing.colour_crop
        notes.append(
            f"Assuming the intrinsics of {listing.camera}, {lens.fx:g},{lens.fy:g},{lens.cx:g},"
            f"{lens.cy:g}. Set others with --intrinsics."
        )
    if depth_scale is None:
        notes.append(
            f"Assuming {listing.units_per_m:g} depth units a metre. Set others with --depth-scale."
        )

    # Coarse depth is enlarged, so that the detector keeps the detail of the colour image.
    zoom = max(1, min(colour_size[0], _VGA[0]) // depth_size[0])
    lens = lens.resized((depth_size[0] * zoom, depth_size[1] * zoom))
    units_per_m = depth_scale or listing.units_per_m
    pictures = ImageFiles(lens, units_per_m, colour_crop)
    return Recording(listing.shots, pictures, lens, units_per_m, notes)


def _list(path: Path) -> Listing | None:
    """None for a bag."""
    try:
        if not path.exists():
            raise InputError(f"The recording {path} does not exist. Check the path.")
        if _is_tum(path):
            return list_tum(path)
        if path.is_dir() and sequences_in(path):
            return list_seven_scenes(path)
        if is_bag(path):
            return None
        if not path.is_dir():
            raise InputError(
                f"The recording {path} is a file, but no .mcap or .db3. Unpack an archive first, "
                "and convert a ROS 1 bag with `rosbags-convert`."
            )
        inside = [
            each
            for each in sorted(path.iterdir())
            if _is_tum(each) or sequences_in(each) or is_bag(each)
        ]
    except OSError as error:
        raise InputError(
            f"{error.filename or path} cannot be read ({error.strerror}). Give a readable folder."
        ) from None
    raise InputError(
        f"{path} is not a recording: it has neither TUM's {', '.join(LISTS)}, nor the frame-N "
        "files of 7-Scenes and 3DMatch, nor a ROS 2 bag's. "
        + (
            f"Did you mean {inside[0]}?"
            if inside
            else "Give such a folder, with its zips unpacked."
        )
    )


def _is_tum(folder: Path) -> bool:
    return any(on_disk(folder / name).exists() for name in LISTS[:2])


def _check_reach(recording: Recording, path: Path) -> None:
    reach_m = max(abs(shot.world_from_camera[:3, 3]).max() for shot in recording.shots)
    if reach_m > _FARTHEST_POSE_M:
        raise InputError(
            f"The poses in {path} lie up to {reach_m:.3g} m from their origin. Give them in "
            "metres, from an origin near the building."
        )


def _compare_sizes(colour: Size, depth: Size, path: Path) -> list[str]:
    if colour == depth:
        return []
    sizes = f"{colour[0]}x{colour[1]} colour and {depth[0]}x{depth[1]} depth"
    if not _same_shape(colour, depth):
        raise InputError(
            f"{path} has {sizes}, which cannot show the same view. "
            "Export it with depth registered to colour."
        )
    return [f"Assuming that the {sizes} images show the same view."]


def _intrinsics_file(folder: Path) -> Path | None:
    places = (folder, *sequences_in(folder), folder.resolve().parent)
    files = (on_disk(place / "camera-intrinsics.txt") for place in places)
    return next((file for file in files if file.exists()), None)


def _usual_lens(listing: Listing, size: Size, path: Path) -> Intrinsics:
    if not _same_shape(size, _VGA):
        raise InputError(
            f"The images in {path} are {size[0]}x{size[1]}, so they are not from {listing.camera}. "
            "Give --intrinsics FX,FY,CX,CY."
        )
    return Intrinsics(*_VGA, *listing.vga_pinhole).resized(size)


def _same_shape(one: Size, other: Size) -> bool:
    return math.isclose(one[0] / one[1], other[0] / other[1], rel_tol=0.02)


def _check_median_depth(recording: Recording, path: Path) -> None:
    shots = [recording.shots[index] for index in spread(len(recording), 8)]
    depths_m = np.array([recording.depth_m(shot)[::4, ::4] for shot in shots])
    if not np.isfinite(depths_m).any():
        raise InputError(f"The depth images in {path} hold no readings. Export them again.")
    median_m = float(np.median(depths_m[np.isfinite(depths_m)]))
    if not _PLAUSIBLE_MEDIAN_M[0] <= median_m <= _PLAUSIBLE_MEDIAN_M[1]:
        raise InputError(
            f"At {recording.units_per_m:g} units a metre, the median depth in {path} is "
            f"{median_m:.3g} m. Set --depth-scale to the images' units a metre: 1000 for "
            "millimetres, 5000 for TUM's."
        )


def _check_agreement(recording: Recording, path: Path, scale_was_given: bool) -> list[str]:
    """The user's word stands, with a warning. Our own assumption does not."""
    agreement = Agreement(recording)
    if not agreement.is_known:
        return []
    share = agreement.share(recording.units_per_m)
    best = max(_USUAL_UNITS_PER_M, key=agreement.share)
    if agreement.share(best) > max(2 * share, _SOUND_AGREEMENT):
        finding = (
            f"The depth scale of {path} looks wrong: its frames agree on {share:.0%} of their "
            f"points at {recording.units_per_m:g} units a metre, and on "
            f"{agreement.share(best):.0%} at {best:g}. Give --depth-scale {best:g}."
        )
        if not scale_was_given:
            raise InputError(finding)
        return [f"Warning: {finding}"]
    if share < _SOUND_AGREEMENT / 2:
        return [
            f"Warning: the frames agree on only {share:.0%} of their points, so the map will be "
            "smeared. Check the intrinsics and depth scale, and that poses are camera-to-world, in "
            "metres, with the camera's axes right, down and forward."
        ]
    return []
