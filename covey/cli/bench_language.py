"""`covey bench language`."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

_log = logging.getLogger(__name__)


class Split(StrEnum):
    REPORTING = "reporting"
    TUNING = "tuning"


def language(
    split: Annotated[
        Split, Option(help="Each has commands and houses of its own. Tuning prints its misses.")
    ] = Split.REPORTING,
    misses: Annotated[
        bool, Option("--misses", help="Print the reporting split's too. Do not tune on them.")
    ] = False,
    check_houses: Annotated[
        bool,
        Option("--check-houses", help="First check that the simulator builds them as labelled."),
    ] = False,
    json_file: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Write the figures here too.")
    ] = None,
) -> None:
    """Score how well sentences are understood and answered, given true objects."""
    from covey.bench.language.benchmark import ask_all
    from covey.bench.language.commands import load_commands
    from covey.bench.language.houses import rebuild
    from covey.bench.language.report import JSON_KEYS, Report
    from covey.bench.output import check_json_file
    from covey.core.files import write_json
    from covey.sim.furniture import load_library

    if json_file:
        check_json_file(json_file, JSON_KEYS)
    commands = load_commands(split)
    if check_houses:
        library = load_library()
        for seed in sorted({command.house for command in commands}):
            rebuild(seed, library)
            _log.info("House %d is as it was labelled.", seed)
    report = Report(split, list(ask_all(commands)))
    if misses or split is Split.TUNING:
        print(report.misses(), end="")
    print(report.markdown(), end="")
    if json_file:
        json_file.parent.mkdir(parents=True, exist_ok=True)
        write_json(json_file.resolve(), report.as_json())
