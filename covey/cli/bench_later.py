"""`covey bench later`."""

from typing import Annotated

from typer import Exit, Option

from covey.cli.bench_options import FlatsSplit, JsonFile, Props, Scenes, Seed, Split, Workers


def later(
    perception: Annotated[
        str, Option(metavar="NAME", help="owlvit, or the fast stand-in: modelled.")
    ] = "owlvit",
    scenes: Scenes = None,
    episodes: Annotated[int, Option(min=1, max=10**5, metavar="N", help="How many.")] = 9,
    seed: Seed = 0,
    robots: Annotated[
        int | None, Option(min=1, max=32, metavar="K", help="Without it, 2 to 4.")
    ] = None,
    goals: Annotated[
        int | None, Option(min=1, max=10, metavar="M", help="Without it, 3 to 5.")
    ] = None,
    changes: Annotated[
        bool, Option("--changes", help="In each episode, move or take away one goal's thing.")
    ] = False,
    split: FlatsSplit = Split.REPORTING,
    props: Props = False,
    workers: Workers = None,
    json_file: JsonFile = None,
) -> None:
    """Score how far a team drives for goals that it is given after exploring."""
    from covey.bench.later.benchmark import run_benchmark
    from covey.bench.search.drawn import Rules

    rules = Rules(
        seed=seed,
        split=split.value,
        robots=robots,
        goals=goals,
        props=props,
    )
    summary = run_benchmark(
        rules, episodes, scenes, perception, changes=changes, workers=workers, json_file=json_file
    )
    print(summary.markdown(), end="")
    if summary.unfinished:
        raise Exit(1)
