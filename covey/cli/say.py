"""`covey say`."""

from typing import Annotated

import typer

from covey.cli.giving import Robot, Wait, give, one_argument
from covey.cli.llm import Llm, LlmApi, LlmModel, LlmTimeout, programmer_for
from covey.cli.reaching import CONFIG_HELP, Json, Keys, Timeout, robot_names


def say(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[CONFIG] SENTENCE",
            help="SENTENCE is a command, a place, a mission of several steps, or an audio file of "
            f"one. {CONFIG_HELP}",
        ),
    ],
    robot: Robot = None,
    wait: Wait = False,
    llm: Llm = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = 60.0,
    llm_api: LlmApi = None,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
) -> None:
    """Tell a live team what to do, in plain language."""
    config, given = one_argument(words, "SENTENCE")
    robot_names([] if robot is None else [robot])
    programmer = programmer_for(llm, llm_model, llm_timeout, llm_api)

    from covey.cli.state_json import print_json
    from covey.language.given import read_given
    from covey.language.understanding import RefusedError

    try:
        wanted = read_given(given, robot=robot, programmer=programmer)
    except RefusedError as refusal:
        if as_json:
            print_json({"id": None, "understood": "", "reason": refusal.reason})
        raise
    give(wanted, config, keys, timeout, wait=wait, as_json=as_json, programmer=programmer)
