"""`covey view`."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli.llm import Llm, LlmApi, LlmModel, LlmTimeout, programmer_for
from covey.cli.reaching import CONFIG_HELP, Keys, Timeout, team_config

if TYPE_CHECKING:
    from covey.console.page import Subject
    from covey.language.programs.programmer import Programmer

_log = logging.getLogger(__name__)


def view(
    source: Annotated[
        Path | None,
        typer.Argument(
            metavar="[CONFIG|RUN]", help=f"RUN is a finished run's folder. {CONFIG_HELP}"
        ),
    ] = None,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Where to listen. Beyond loopback it needs a token."),
    ] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65535, help="By default 8080, if free. 0 is any."),
    ] = None,
    token_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A token that lasts, in place of a new one.")
    ] = None,
    llm: Llm = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = 60.0,
    llm_api: LlmApi = None,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the address as JSON.")] = False,
) -> None:
    """Watch and direct a live team in a browser, or play a finished run."""
    with suppress(KeyboardInterrupt):  # which is how it is meant to end
        import asyncio

        from covey.console.access import Gate, listen, read_token
        from covey.console.page import serve_page

        subject = _subject(
            source, keys, timeout, programmer_for(llm, llm_model, llm_timeout, llm_api)
        )
        token = read_token(token_file) if token_file else None
        with listen(host, port) as listener:
            gate = Gate(listener, token)
            asyncio.run(serve_page(subject, listener, gate, lambda: _announce(gate.url, as_json)))


def _subject(
    source: Path | None, keys: Path | None, timeout_s: float, programmer: "Programmer | None"
) -> "Subject":
    from covey.console.playback import is_run, open_run

    if source and is_run(source):
        from covey.console.recorded import Recorded

        return Recorded(open_run(source))

    from covey.console.live import Live

    return Live(team_config(source), keys, timeout_s, programmer)


def _announce(url: str, as_json: bool) -> None:
    _log.info("The page is ready. Ctrl-C closes it, and leaves any robots as they are.")
    print(json.dumps({"format": 1, "url": url}) if as_json else url, flush=True)
