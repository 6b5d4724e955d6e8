"""`covey bench language`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from covey.cli.bench_options import JsonFile, Split, check_workers
from covey.core.errors import InputError

if TYPE_CHECKING:
    from covey.bench.language.report import Report
    from covey.bench.language.robots.report import Report as RobotsReport

_log = logging.getLogger(__name__)


def _for_robots(metavar: str, text: str, **settings: Any) -> Any:
    return Option(metavar=metavar, help=text, rich_help_panel="With --perception", **settings)


def language(
    split: Annotated[
        Split, Option(help="Each has commands of its own. Tuning prints its misses.")
    ] = Split.REPORTING,
    perception: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Give the commands to robots, which see by owlvit or by the fast stand-in: "
            "modelled. Without it, the true objects are given.",
        ),
    ] = None,
    misses: Annotated[
        bool, Option("--misses", help="Print the reporting split's too. Do not tune on them.")
    ] = False,
    check_houses: Annotated[
        bool,
        Option("--check-houses", help="First check that the simulator builds them as labelled."),
    ] = False,
    json_file: JsonFile = None,
    commands: Annotated[
        int | None, _for_robots("N", "A sample, even over kinds and houses. Or else all.", min=1)
    ] = None,
    kinds: Annotated[
        str | None,
        _for_robots(
            "A,B,...",
            "generic, specific, relational and contextual by default. The rest are description, "
            "place and no-answer. Or: all.",
        ),
    ] = None,
    houses: Annotated[
        str | None, _for_robots("A,B,...", "By default all, but in tuning 7001 and 7004.")
    ] = None,
    only: Annotated[str | None, _for_robots("A,B,...", "Just these commands: c12,c40.")] = None,
    together: Annotated[
        int | None,
        _for_robots(
            "N", "Give up to N at once, if they share a pose. 1 by default.", min=1, max=10
        ),
    ] = None,
    robots: Annotated[int | None, _for_robots("K", "2 by default.", min=1, max=8)] = None,
    seed: Annotated[
        int | None, _for_robots("N", "Of the sample, starts and noise. 0 by default.", min=0)
    ] = None,
    ticks: Annotated[int | None, _for_robots("N", "The time limit: 500 by default.", min=1)] = None,
    workers: Annotated[
        int | None,
        _for_robots("N", "Local processes: by default one a core.", min=1, callback=check_workers),
    ] = None,
    out: Annotated[
        Path | None, _for_robots("DIR", "A new folder, or one to resume. Without it, one in runs/.")
    ] = None,
) -> None:
    """Score how well sentences are answered: given true objects, or by robots."""
    from covey.bench.language.report import JSON_KEYS
    from covey.bench.output import check_json_file, write_json_file

    rules = {
        "commands": commands,
        "kinds": kinds,
        "houses": houses,
        "only": only,
        "together": together,
        "robots": robots,
        "seed": seed,
        "ticks": ticks,
    }
    given = {name: value for name, value in rules.items() if value is not None}
    for_robots = rules | {"workers": workers, "out": out}
    stray = [name for name, value in for_robots.items() if value is not None]
    if stray and perception is None:
        raise InputError(f"--{stray[0]} is for robots. Add --perception owlvit or modelled.")
    if json_file:
        check_json_file(json_file, JSON_KEYS, out)
    if check_houses:
        _check_houses(split)
    report: Report | RobotsReport
    if perception is None:
        report = _ask(split)
    else:
        report = _drive(given | {"split": split.value, "perception": perception}, workers, out)
    if misses or split is Split.TUNING:
        print(report.misses(), end="")
    print(report.markdown(), end="")
    if json_file:
        write_json_file(json_file, report.as_json())
    if report.unfinished:
        raise Exit(1)


def _ask(split: str) -> "Report":
    from covey.bench.language.benchmark import ask_all
    from covey.bench.language.commands import load_commands
    from covey.bench.language.report import Report

    return Report(split, list(ask_all(load_commands(split))))


def _drive(rules: dict[str, Any], workers: int | None, out: Path | None) -> "RobotsReport":
    from covey.bench.language.robots.benchmark import run_benchmark
    from covey.bench.language.robots.sample import Rules

    return run_benchmark(Rules.model_validate(rules), workers, out)


def _check_houses(split: str) -> None:
    from covey.bench.language.commands import load_commands
    from covey.bench.language.houses import rebuild
    from covey.sim.furniture import load_library

    library = load_library()
    for seed in sorted({command.house for command in load_commands(split)}):
        rebuild(seed, library)
        _log.info("House %d is as it was labelled.", seed)
