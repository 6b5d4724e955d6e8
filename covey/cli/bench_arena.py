"""`covey bench arena`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from covey.cli.bench_options import JsonFile, Split
from covey.cli.learn_arena import Tasks, TrackerFile, named


def arena(
    tasks: Tasks = None,
    episodes: Annotated[
        int, Option(min=1, max=2000, metavar="N", help="For each task and condition.")
    ] = 200,
    split: Annotated[
        Split, Option(help="Each has arenas and sentences of its own.")
    ] = Split.REPORTING,
    seed: Annotated[
        int, Option(min=0, max=2**32 - 1, metavar="N", help="No two seeds share an arena.")
    ] = 0,
    policy: Annotated[
        Path | None, Option(metavar="PATH", help="From `covey learn arena`, in place of covey's.")
    ] = None,
    tracker_file: TrackerFile = None,
    json_file: JsonFile = None,
    picture_file: Annotated[
        Path | None, Option("--picture", metavar="FILE", help="Draw a few episodes, as a new PNG.")
    ] = None,
) -> None:
    """Score the arena's learned team policy, beside a scripted and a random one."""
    from covey.bench.output import check_json_file, write_json_file
    from covey.core.errors import InputError
    from covey.core.files import write_bytes
    from covey.deploy.run_folder import check_folder

    if json_file:
        check_json_file(json_file, {"format", "split", "arena"})
    if picture_file:
        is_taken = picture_file.exists() or picture_file == json_file
        if is_taken or picture_file.suffix.lower() != ".png":
            raise InputError(f"--picture {picture_file} is not a new .png file. Name one.")
        check_folder(picture_file, "--picture")

    import torch

    from covey.bench.arena.benchmark import run_benchmark
    from covey.bench.arena.report import as_json, markdown, picture
    from covey.language.learned.missions import EVENTS
    from covey.language.learned.tracker import Tracker
    from covey.models.arena.policy import Policy

    policies = [Policy.load(task, EVENTS, policy) for task in named(tasks)]
    torch.set_num_threads(1)  # the network is too small to gain from more
    summary = run_benchmark(policies, Tracker.load(tracker_file), episodes, split.value, seed)
    print(markdown(summary), end="")
    if json_file:
        write_json_file(json_file, as_json(summary))
    if picture_file:
        picture_file.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(picture_file, picture(summary))
