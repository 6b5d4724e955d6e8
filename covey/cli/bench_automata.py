"""`covey bench automata`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from covey.cli.bench_options import JsonFile, Split
from covey.cli.learn_arena import TrackerFile


def automata(
    split: Annotated[
        Split, Option(help="Each has wordings of its own. Tuning prints its misses.")
    ] = Split.REPORTING,
    sentences: Annotated[
        Path | None,
        Option(metavar="FILE", help="Your own instead, as lines of MISSION | SENTENCE."),
    ] = None,
    tracker_file: TrackerFile = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Of the walks.")] = 0,
    json_file: JsonFile = None,
) -> None:
    """Score the GRU that tracks missions, on wordings that it was not trained on."""
    from covey.bench.automata.benchmark import run_benchmark
    from covey.bench.automata.wordings import SPLITS, read_wordings
    from covey.bench.output import check_json_file, write_json_file
    from covey.bench.provenance import json_header
    from covey.language.learned.tracker import Tracker

    if json_file:
        check_json_file(json_file, {"format", "tracker", "figures", "drift"})
    tracker = Tracker.load(tracker_file)
    wordings = read_wordings(sentences or SPLITS[split], tracker.missions)
    report = run_benchmark(tracker, wordings, seed)
    if (sentences or split is Split.TUNING) and (misses := report.misses()):
        print(misses)
    print(report.markdown(), end="")
    if json_file:
        source = {"split": None if sentences else split.value, "tracker": tracker.digest}
        write_json_file(json_file, {**json_header(), "seed": seed, **source, **report.as_json()})
