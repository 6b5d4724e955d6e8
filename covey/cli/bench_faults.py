"""`covey bench faults`."""

from typing import Annotated

import typer
from typer import Option

from covey.cli.bench_options import JsonFile, Workers

_DEFAULT_SEEDS = 200


def faults(
    seeds: Annotated[
        int | None,
        Option(min=1, max=10**7, metavar="N", help="How many: 200, or 1 with --trace."),
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**63, metavar="FIRST", help="The first seed.")] = 0,
    trace: Annotated[bool, Option("--trace", help="Print all that happens.")] = False,
    plant: Annotated[
        str | None, Option(metavar="NAME", help="Plant a bug, such as no-tie-break, to be caught.")
    ] = None,
    workers: Workers = None,
    json_file: JsonFile = None,
) -> None:
    """Check replication, the board and allocation under seeded faults."""
    from covey.bench.faults.benchmark import run_benchmark

    count = seeds or (1 if trace else _DEFAULT_SEEDS)
    summary = run_benchmark(range(seed, seed + count), plant, trace, workers, json_file)
    print(summary.markdown(), end="")
    if plant and summary.passed:
        typer.echo(f"These seeds did not catch {plant}. Try more, such as --seeds 200.", err=True)
    if not summary.passed:
        raise typer.Exit(1)
