"""`covey bench mapping`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from covey.cli.bench_options import FlatsSplit, JsonFile, Props, Split
from covey.cli.replay import DepthScale, Pinhole, open_given
from covey.core.errors import InputError

_RANGE_M = 5.0
_SUMMARY_KEYS = {"format", "readings", "traffic"}


def mapping(
    recording: Annotated[
        Path | None, Option(metavar="PATH", help="Real frames to add, as for covey replay.")
    ] = None,
    intrinsics: Pinhole = None,
    depth_scale: DepthScale = None,
    range_m: Annotated[
        float | None,
        Option("--range", metavar="M", help="How far the recording is trusted: 5 by default."),
    ] = None,
    frames: Annotated[
        int, Option(min=1, max=500, metavar="N", help="The most readings of each kind.")
    ] = 30,
    scenes: Annotated[
        Path | None, Option(metavar="DIR", help="Floor plans. Without it, a house is generated.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Draws the flat.")] = 0,
    ticks: Annotated[int, Option(min=1, metavar="N", help="The exploration's time limit.")] = 500,
    split: FlatsSplit = Split.REPORTING,
    props: Props = False,
    json_file: JsonFile = None,
) -> None:
    """Time the voxel map beside OctoMap and Open3D, and weigh its traffic."""
    from covey.bench.output import check_json_file, write_json_file
    from covey.deploy.recordings import Choices

    of_recording = {"--intrinsics": intrinsics, "--depth-scale": depth_scale, "--range": range_m}
    for option, value in of_recording.items():
        if value is not None and not recording:
            raise InputError(f"{option} describes a recording. Give one with --recording PATH.")
    if json_file:
        check_json_file(json_file, _SUMMARY_KEYS)
    range_m = _RANGE_M if range_m is None else range_m
    real = open_given(recording, intrinsics, depth_scale, range_m, Choices()) if recording else None

    # These take seconds to import, which bad input should not have to wait for.
    from covey.bench.mapping.benchmark import run_benchmark
    from covey.bench.mapping.report import markdown
    from covey.bench.search.drawn import Rules

    rules = Rules(seed=seed, split=split.value, ticks=ticks, props=props)
    summary = run_benchmark(rules, scenes, real, range_m, frames)
    print(markdown(summary), end="")
    if json_file:
        write_json_file(json_file, summary.as_json())
