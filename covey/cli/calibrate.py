"""`covey calibrate`."""

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from covey.cli import replay
from covey.cli.models import DetectorName, Device
from covey.core.errors import InputError
from covey.core.text import shown

if TYPE_CHECKING:
    from covey.core.geometry import Box
    from covey.deploy.calibrating import Outcome, Report

_NAMED_AT_MOST = 5


def calibrate(
    path: replay.Source,
    objects: Annotated[
        Path, Option(metavar="FILE", help="An objects.json, with every object of a few kinds.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the calibration.")],
    detector: DetectorName = None,
    device: Device = "auto",
    frames: Annotated[
        int, Option(min=1, metavar="N", help="Use at most this many, spread evenly.")
    ] = 40,
    intrinsics: replay.Pinhole = None,
    depth_scale: replay.DepthScale = None,
    range_m: replay.Range = 5.0,
    colour_topic: replay.ColourTopic = None,
    depth_topic: replay.DepthTopic = None,
    fixed_frame: replay.FixedFrame = None,
) -> None:
    """Fit a detector's thresholds to a recording with a few known objects."""
    from covey.core.files import write_json
    from covey.deploy.known_objects import read_objects
    from covey.deploy.recordings import Choices
    from covey.deploy.recordings.recording import spread
    from covey.models.thresholds import FORMAT

    known = read_objects(objects)
    _check_out(out)
    choices = Choices(colour_topic, depth_topic, fixed_frame)
    recording = replay.open_given(path, intrinsics, depth_scale, range_m, choices)
    shots = [recording.shots[index] for index in spread(len(recording), frames)]

    from covey.deploy import calibrating

    worker = replay.load_worker(detector, device)
    sampled, progress = replace(recording, shots=shots), replay.progress_bar("Looking")
    report = calibrating.calibrate(sampled, known, worker, range_m, progress)
    fitted_on = {"recording": str(path), "frames": len(shots), "objects": len(known)}
    fields = {"format": FORMAT, "detector": worker.detector, **asdict(worker.thresholds)}
    write_json(out, fields | {"fitted_on": fitted_on})
    _print(report, len(known), len(dict(known)))
    typer.echo(f"Wrote {out}. Give it as [perception] calibration, or to covey replay.")


def _check_out(out: Path) -> None:
    """Before the long part. Only an earlier calibration is written over."""
    from covey.models.thresholds import read_calibration

    if not (out.parent.is_dir() and os.access(out.parent, os.W_OK)):
        raise InputError(f"--out {out}: {out.parent} is not a writable folder. Name another.")
    try:
        if out.exists():
            read_calibration(out)
    except InputError:
        raise InputError(
            f"--out {out} exists, and is not a calibration. Name a new file."
        ) from None


def _print(report: "Report", objects: int, labels: int) -> None:
    from rich.console import Console
    from rich.table import Table

    def column(outcome: "Outcome") -> list[object]:
        keep, sure = outcome.thresholds.keep, outcome.thresholds.sure
        return [
            keep,
            sure,
            *outcome.detections,
            outcome.listed,
            outcome.all_listed,
            *outcome.claims,
        ]

    titles = [
        *("Keep a box over", "Sure of a box over"),
        *(f"Sure and right, of {report.possible} boxes", "Sure and wrong"),
        *(f"Known objects listed, of {objects}", "All objects listed"),
        *(f"Labels claimed rightly, of {labels}", "Labels claimed wrongly"),
    ]
    held_out = ["", "", *report.held_out, *[""] * 4] if labels > 1 else [""] * len(titles)
    table = Table("", "Before", "After", "Held out")
    for row in zip(titles, column(report.before), column(report.after), held_out, strict=True):
        table.add_row(*map(str, row))
    Console().print(table)
    typer.echo(
        "After is measured on the objects that it was fitted to. Held out judges each label by a "
        "fit to the other labels alone, and is the better guide."
    )
    _name("No box was on these, so check them:", report.unseen)
    _name("These counted as wrong. If they are real, add them and run again:", report.unexplained)


def _name(heading: str, things: "list[tuple[str, Box]]") -> None:
    if things:
        typer.echo(heading)
    for label, box in things[:_NAMED_AT_MOST]:
        typer.echo(f"  {shown(label)} at ({', '.join(f'{along:.2f}' for along in box.center)})")
    if len(things) > _NAMED_AT_MOST:
        typer.echo(f"  and {len(things) - _NAMED_AT_MOST} more")
