"""`covey replay`."""

import os
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from covey.cli.models import DetectorName, Device
from covey.cli.numbers import numbers_in
from covey.core.errors import InputError
from covey.core.text import shown

if TYPE_CHECKING:
    from covey.deploy.calibrating import Track
    from covey.deploy.recordings import Choices, Recording
    from covey.perception.worker import Worker

_IF_SEVERAL = "For a bag in which several fit."

Source = Annotated[
    Path, Argument(metavar="PATH", help="A ROS 2 bag, or a TUM RGB-D, 7-Scenes or 3DMatch folder.")
]
Pinhole = Annotated[
    str | None, Option(metavar="FX,FY,CX,CY", help="In pixels. By default, the data set's own.")
]
DepthScale = Annotated[
    float | None,
    Option(metavar="UNITS_PER_M", help="By default 1000, 5000 for TUM, 1 for floats."),
]
Range = Annotated[float, Option("--range", metavar="M", help="How far depth is trusted.")]
ColourTopic = Annotated[
    str | None, Option("--colour-topic", "--color-topic", metavar="TOPIC", help=_IF_SEVERAL)
]
DepthTopic = Annotated[str | None, Option(metavar="TOPIC", help=_IF_SEVERAL)]
FixedFrame = Annotated[str | None, Option(metavar="FRAME", help=_IF_SEVERAL)]


def replay(
    path: Source,
    intrinsics: Pinhole = None,
    depth_scale: DepthScale = None,
    goal: Annotated[
        list[str] | None,
        Option(metavar="GOAL", help="Words, a photo or a recording. Repeatable."),
    ] = None,
    range_m: Range = 5.0,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="A new or empty folder. By default, one under runs/."),
    ] = None,
    detector: DetectorName = None,
    calibration: Annotated[
        Path | None, Option(metavar="FILE", help="From covey calibrate, for that detector.")
    ] = None,
    device: Device = "auto",
    colour_topic: ColourTopic = None,
    depth_topic: DepthTopic = None,
    fixed_frame: FixedFrame = None,
) -> None:
    """Map a recorded RGB-D sequence and find goals in it, as a robot would."""
    from covey.deploy.recordings import Choices
    from covey.deploy.run_folder import check_folder, claim_folder
    from covey.language.given import read_goal
    from covey.language.understanding import understood

    goals = [read_goal(f"g{number}", given) for number, given in enumerate(goal or [])]
    for each in goals:
        typer.echo(shown(f"{each.id} is understood as: {understood(each)}"), err=True)
    check_folder(out)
    choices = Choices(colour_topic, depth_topic, fixed_frame)
    recording = open_given(path, intrinsics, depth_scale, range_m, choices)

    # These take seconds to import, which bad input should not have to wait for.
    from covey.deploy.replay import survey
    from covey.deploy.replay_files import box_in_world, write_survey

    worker = load_worker(detector, device, calibration)
    folder = claim_folder(out, "replay")
    surveyed = survey(recording, goals, worker, range_m, progress_bar("Replaying"))
    write_survey(folder, surveyed, path, {"name": worker.detector, **asdict(worker.thresholds)})

    for finding in surveyed.findings:
        verdict = "not found"
        if claim := finding.claim:
            x, y, z = box_in_world(claim.box, surveyed).center
            verdict = f"at ({x:.2f}, {y:.2f}, {z:.2f}), probability {claim.probability:.2f}"
        typer.echo(f"{finding.goal.text}: {verdict}")
    typer.echo(
        f"{len(surveyed.voxels):,} voxels and {len(surveyed.objects)} objects. "
        f"See {folder / 'overview.png'}"
    )


def open_given(
    path: Path,
    intrinsics: str | None,
    depth_scale: float | None,
    range_m: float,
    choices: "Choices",
) -> "Recording":
    from covey.deploy.recordings import open_recording

    if not 1 <= range_m <= 15:
        raise InputError(f"--range {range_m:g} is not usable. Give from 1 to 15 metres.")
    pinhole = None if intrinsics is None else _read_pinhole(intrinsics)
    recording = open_recording(path, pinhole, depth_scale, choices)
    for note in recording.notes:
        typer.echo(note, err=True)
    return recording


def load_worker(detector: str | None, device: str, calibration: Path | None = None) -> "Worker":
    from covey.models.detectors import DEFAULT
    from covey.perception.worker import Worker

    threads = min(os.cpu_count() or 1, 8)
    return Worker(threads, device, DEFAULT if detector is None else detector, calibration)


def progress_bar(description: str) -> "Track":
    from rich.console import Console
    from rich.progress import track

    return partial(track, description=description, console=Console(stderr=True))


def _read_pinhole(text: str) -> tuple[float, float, float, float]:
    try:
        fx, fy, cx, cy = numbers_in(text)
    except ValueError:
        raise InputError(
            f"--intrinsics {text!r} is not four numbers. Give FX,FY,CX,CY in pixels, such as "
            "525,525,319.5,239.5."
        ) from None
    return fx, fy, cx, cy
