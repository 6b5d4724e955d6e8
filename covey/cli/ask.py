"""`covey ask`."""

import json
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli.llm import Llm, LlmModel, LlmTimeout, chat_for
from covey.cli.reaching import Json
from covey.core.errors import CoveyError, InputError
from covey.core.text import quoted, shown, tidied
from covey.team.whereabouts import is_running

if TYPE_CHECKING:
    from covey.language.asking import Answer, Asker
    from covey.language.setting import Setting

_log = logging.getLogger(__name__)


def ask(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A finished run's folder, or an objects.json.")
    ],
    sentence: Annotated[
        str | None,
        typer.Argument(
            metavar="[SENTENCE]",
            help="Words, or an audio file. Without it, one a line from standard input.",
        ),
    ] = None,
    as_json: Json = False,
    llm: Llm = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = 60.0,
) -> None:
    """Find the object or the place that a sentence means."""
    from covey.deploy.known_objects import read_setting
    from covey.language.asking import Answer

    if is_running(source):
        raise InputError(
            f"The simulation in {shown(source)} is still running, and lists its objects only when "
            "it ends. End it with Ctrl-C, or give the sentence to its team with `covey say`."
        )
    setting = read_setting(source)
    asker = _asker(setting, llm, llm_model, llm_timeout)

    def show(answer: Answer) -> None:
        text = _as_json(answer, llm is not None) if as_json else _as_text(answer, setting)
        print(text, flush=True)

    if sentence is not None:
        show(_answer(asker, setting, sentence))
        return
    try:
        for line in _lines():
            try:
                answer = _answer(asker, setting, line.strip())
            except CoveyError as error:
                answer = Answer("", reason=str(error))
            except Exception as error:  # whoever reads the answers waits for this line's
                _log.exception("No answer to %s", shown(line.strip()[:200]))
                answer = Answer("", reason=f"covey failed on it ({type(error).__name__})")
            show(answer)
    except BrokenPipeError:  # as under `head`. Python would flush once more on leaving.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _asker(setting: "Setting", url: str | None, model: str | None, timeout_s: float) -> "Asker":
    if chat := chat_for(url, model, timeout_s):
        from covey.language.programs.asking import ProgramAsker

        return ProgramAsker(setting, chat)
    from covey.language.asking import Asker

    return Asker(setting)


def _lines() -> Iterator[str]:
    if sys.stdin is None:
        return
    if sys.stdin.isatty():
        _log.info("Type a sentence on each line. Ctrl-D ends.")
    for line in sys.stdin.buffer:
        yield line.decode(errors="replace")


def _answer(asker: "Asker", setting: "Setting", given: str) -> "Answer":
    from covey.language.asking import Answer
    from covey.language.given import words_of
    from covey.language.single import why_not_single

    words = tidied(words_of(given))
    if reason := why_not_single(words, {item.label for item in setting.items}):
        return Answer("", reason=reason)
    return asker.ask(words)


def _as_json(answer: "Answer", has_llm: bool) -> str:
    fields: dict[str, object] = {
        "format": 1,
        "understood": answer.understood,
        "object": answer.object,
        "point": answer.point and [round(value, 4) + 0.0 for value in answer.point],
        "reason": answer.reason,
    }
    if has_llm:
        fields |= {"programs": [vars(one) for one in answer.programs], "fallback": answer.fallback}
    return json.dumps(fields)


def _as_text(answer: "Answer", setting: "Setting") -> str:
    if answer.point is None:
        result = f"No answer: {answer.reason}"
    else:
        where = ", ".join(f"{round(value, 2) + 0.0:.2f}" for value in answer.point)
        labels = (item.label for item in setting.items if item.id == answer.object)
        what = "The place" if answer.object is None else f"{answer.object} ({next(labels)})"
        result = f"{what} at {where}"
    last = f"{answer.understood}  ->  {result}" if answer.understood else result
    return "\n".join(map(shown, [*_llm_lines(answer), last]))


def _llm_lines(answer: "Answer") -> Iterator[str]:
    for program in answer.programs:
        yield "The LLM wrote:"
        yield from quoted(program.source)
        if program.error:
            yield f"That failed. {program.error}"
    if answer.fallback:
        yield f"{answer.fallback} The built-in parser takes over."
