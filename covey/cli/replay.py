"""covey replay"""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from covey.core.errors import InputError

_IF_SEVERAL = "For a bag in which several fit."


def replay(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="PATH", help="A ROS 2 bag, or a TUM RGB-D, 7-Scenes or 3DMatch folder."
        ),
    ],
    intrinsics: Annotated[
        str | None,
        typer.Option(metavar="FX,FY,CX,CY", help="In pixels. By default, the data set's own."),
    ] = None,
    depth_scale: Annotated[
        float | None,
        typer.Option(metavar="UNITS_PER_M", help="By default 1000, 5000 for TUM, 1 for floats."),
    ] = None,
    goal: Annotated[
        list[str] | None,
        typer.Option(metavar="GOAL", help="A category, a description or a photo. Repeatable."),
    ] = None,
    range_m: Annotated[
        float, typer.Option("--range", metavar="M", help="How far depth is trusted.")
    ] = 5.0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new or empty folder. By default, one under runs/."),
    ] = None,
    colour_topic: Annotated[
        str | None,
        typer.Option("--colour-topic", "--color-topic", metavar="TOPIC", help=_IF_SEVERAL),
    ] = None,
    depth_topic: Annotated[str | None, typer.Option(metavar="TOPIC", help=_IF_SEVERAL)] = None,
    fixed_frame: Annotated[str | None, typer.Option(metavar="FRAME", help=_IF_SEVERAL)] = None,
) -> None:
    """Map a recorded RGB-D sequence and find goals in it, as a robot would."""
    from rich.console import Console
    from rich.progress import track

    from covey.core.goals import read_goal
    from covey.deploy.recordings import Choices, open_recording
    from covey.deploy.run_folder import check_folder, claim_folder

    if not 1 <= range_m <= 15:
        raise InputError(f"--range {range_m:g} is not usable. Give from 1 to 15 metres.")
    pinhole = None if intrinsics is None else _read_pinhole(intrinsics)
    goals = [read_goal(f"g{number}", given) for number, given in enumerate(goal or [])]
    check_folder(out)
    choices = Choices(colour_topic, depth_topic, fixed_frame)
    recording = open_recording(path, pinhole, depth_scale, choices)
    folder = claim_folder(out, "replay")
    for note in recording.notes:
        typer.echo(note, err=True)

    # These take seconds to import, which bad input should not have to wait for.
    from covey.deploy.replay import survey
    from covey.deploy.replay_files import box_in_world, write_survey
    from covey.perception.worker import Worker

    worker = Worker(threads=min(os.cpu_count() or 1, 8))
    progress = partial(track, description="Replaying", console=Console(stderr=True))
    surveyed = survey(recording, goals, worker, range_m, progress)
    write_survey(folder, surveyed, path)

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


def _read_pinhole(text: str) -> tuple[float, float, float, float]:
    try:
        fx, fy, cx, cy = map(float, text.strip("()[] ").replace(",", " ").split())
    except ValueError:
        raise InputError(
            f"--intrinsics {text!r} is not four numbers. Give FX,FY,CX,CY in pixels, such as "
            "525,525,319.5,239.5."
        ) from None
    return fx, fy, cx, cy
