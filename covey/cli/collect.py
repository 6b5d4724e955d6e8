"""`covey collect`."""

import json
import logging
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli.reaching import Json, Keys, Timeout, team_config
from covey.core.errors import InputError
from covey.core.text import shown
from covey.team.whereabouts import is_running

if TYPE_CHECKING:
    from covey.deploy.trials.collecting import Collected
    from covey.deploy.trials.sources import Source

_log = logging.getLogger(__name__)


def collect(
    sources: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[CONFIG] [STATE]...",
            help="A live team's config, robots' state folders, or a folder of those. Without any: "
            "the live team at hand.",
        ),
    ] = None,
    trial: Annotated[
        str | None, typer.Option(metavar="NAME", help="An earlier one. By default, the current.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="New, empty or this trial's. By default, runs/NAME."),
    ] = None,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
) -> None:
    """Gather a trial into one run folder. Run it again to add what was missing."""
    from covey.deploy.run_folder import check_folder
    from covey.deploy.trials import collecting
    from covey.deploy.trials.files import write_files
    from covey.deploy.trials.score_files import SCORE_FILE

    if out and not collecting.read_label(out):
        check_folder(out)  # before the wait for a whole map
    collected = collecting.collect(_read(sources or [], keys, timeout), trial, out)
    result = write_files(collected)
    if as_json:
        print(
            json.dumps(
                result | {"folder": str(collected.folder), "new_records": collected.new_records}
            )
        )
    else:
        _report(collected)
    if collected.new_records and (collected.folder / SCORE_FILE).exists():
        _log.warning("%s is of fewer records. Run `covey score` again.", SCORE_FILE)


def _read(paths: Sequence[Path], keys: Path | None, timeout_s: float) -> "list[Source]":
    import asyncio

    from covey.deploy.trials.sources import live_source, saved_source, states_in

    sources: list[Source] = []
    configs = [] if paths else [team_config(None)]
    for path in paths:
        if not is_running(path) and (states := states_in(path)):
            sources += map(saved_source, states)
        elif path.exists():
            configs.append(team_config(path))
        else:
            raise InputError(f"{shown(path)} does not exist. Give a config or a state folder.")
    for config in configs:
        _log.info("Fetching all that the team holds. A large map can take minutes.")
        sources.append(asyncio.run(live_source(config, keys, timeout_s)))
    for source in sources:
        _log.info("%s: %d records.", shown(source.name), len(source.records))
    return sources


def _report(collected: "Collected") -> None:
    from covey.deploy.trials.files import TRUTH_FILE
    from covey.deploy.trials.picture import card_of

    account, label, holdings = collected.account, collected.label, collected.holdings()
    for robot, held in holdings.items():
        driven = "" if held.data == "missing" else f"{account.journeys[robot].path_m:.1f} m, "
        lacks = f". It lacks {'; '.join(held.lacks)}" if held.lacks else ""
        print(shown(f"{robot}: {driven}{held.data.upper() if lacks else held.data}{lacks}."))
        if held.data != "missing" and not account.start(robot):
            print(shown(f"{robot} is not aligned with the others, so its map is not in map.ply."))
    for goal in account.goals:
        print(shown(f"{goal.id}  {goal.title}: {card_of(account, goal).summary}"))
    if account.left_out:
        print(shown(account.left_out))
    print(
        shown(
            f"{label.mission} is in {collected.folder}, with {collected.new_records} new records."
        )
    )
    if label.trial_id and not label.is_over:
        print("It has not ended. Collect it again after `covey trial end`.")
    if any(held.data != "whole" for held in holdings.values()):
        print(
            "To add what is lacking, collect again with those robots in reach, or from their state."
        )
    if (truth := collected.folder / TRUTH_FILE).exists():
        command = shlex.join(["covey", "score", str(collected.folder), "--truth", str(truth)])
        print(shown(f"Fill in {TRUTH_FILE}, then: {command}"))
