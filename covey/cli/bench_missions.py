"""`covey bench missions`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from covey.cli.bench_options import FlatsSplit, JsonFile, Props, Scenes, Seed, Split, Workers


def missions(
    perception: Annotated[
        str, Option(metavar="NAME", help="The fast stand-in, modelled, or the real owlvit.")
    ] = "modelled",
    scenes: Scenes = None,
    episodes: Annotated[int, Option(min=1, max=10**5, metavar="N", help="How many.")] = 24,
    seed: Seed = 0,
    robots: Annotated[
        int | None, Option(min=2, max=32, metavar="K", help="Without it, 2 to 4.")
    ] = None,
    split: FlatsSplit = Split.REPORTING,
    props: Props = False,
    workers: Workers = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder, or an earlier one to resume.")
    ] = None,
    json_file: JsonFile = None,
) -> None:
    """Score missions of 3 to 6 steps, each with a partition or a killed robot."""
    from covey.bench.missions.benchmark import run_benchmark
    from covey.bench.search.drawn import Rules

    rules = Rules(seed=seed, split=split.value, robots=robots, props=props)
    report = run_benchmark(rules, episodes, scenes, perception, out, workers, json_file)
    print(report.markdown(), end="")
    if report.unfinished:
        raise Exit(1)
