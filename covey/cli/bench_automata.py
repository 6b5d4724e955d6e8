"""`covey bench automata`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from covey.cli.bench_options import Split


def automata(
    split: Annotated[
        Split, Option(help="Each has wordings of its own. Tuning prints its misses.")
    ] = Split.REPORTING,
    sentences: Annotated[
        Path | None,
        Option(metavar="FILE", help="Your own instead, as lines of MISSION | SENTENCE."),
    ] = None,
    weights: Annotated[
        Path | None, Option(metavar="PATH", help="From covey learn automata. Or else covey's own.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Of the walks.")] = 0,
) -> None:
    """Score the GRU that tracks missions, on wordings that it was not trained on."""
    from covey.bench.automata.benchmark import run_benchmark
    from covey.bench.automata.wordings import SPLITS, read_wordings
    from covey.language.learned.tracker import Tracker

    tracker = Tracker.load(weights)
    wordings = read_wordings(sentences or SPLITS[split], tracker.missions)
    report = run_benchmark(tracker, wordings, seed)
    if (sentences or split is Split.TUNING) and (misses := report.misses()):
        print(misses)
    print(report.markdown(), end="")
