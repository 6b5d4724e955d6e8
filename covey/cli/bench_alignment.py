"""`covey bench alignment`."""

from typing import Annotated

from typer import Option

from covey.cli.bench_options import FlatsSplit, JsonFile, Props, Scenes, Split


def alignment(
    scenes: Scenes = None,
    pairs: Annotated[
        int,
        Option(
            min=1,
            max=10**5,
            metavar="N",
            help="How many of each: overlapping, unrelated and marginal.",
        ),
    ] = 100,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Of flats and tours.")] = 0,
    split: FlatsSplit = Split.REPORTING,
    props: Props = False,
    json_file: JsonFile = None,
) -> None:
    """Score how well two robots' maps are aligned, and how often wrongly."""
    from covey.bench.alignment.benchmark import run_benchmark
    from covey.bench.alignment.report import markdown
    from covey.bench.output import check_json_file, write_json_file
    from covey.bench.search.drawn import Rules

    if json_file:
        check_json_file(json_file, {"format", "right_share", "groups"})
    rules = Rules(seed=seed, split=split.value, props=props)
    summary = run_benchmark(rules, pairs, scenes)
    print(markdown(summary), end="")
    if json_file:
        write_json_file(json_file, summary.as_json())
