"""The options of the commands that can have an LLM write a program."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from covey.core.errors import InputError

if TYPE_CHECKING:
    from covey.language.programs.programmer import Programmer
    from covey.models.chat import Chat


class Api(StrEnum):
    OBJECTS = "objects"
    IMAGE = "image"


Llm = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="An OpenAI-compatible API, whose LLM writes a program for each sentence. "
        "Its key is read from COVEY_LLM_KEY.",
    ),
]
LlmModel = Annotated[
    str | None, typer.Option(metavar="NAME", help="The model to ask for at --llm.")
]
LlmTimeout = Annotated[
    float, typer.Option(metavar="S", help="The longest wait for one of the LLM's replies.")
]
LlmApi = Annotated[
    Api | None,
    typer.Option(
        help="What the program works on: the team's objects in 3D (the default), or one robot's "
        "left, front and right views."
    ),
]


def chat_for(url: str | None, model: str | None, timeout_s: float) -> "Chat | None":
    if url is not None:
        from covey.models.chat import Chat

        return Chat(url, model, timeout_s=timeout_s)
    if model is not None:
        raise InputError("--llm-model needs the server's address too. Add --llm URL.")
    return None


def programmer_for(
    url: str | None, model: str | None, timeout_s: float, api: Api | None
) -> "Programmer | None":
    """It shows its programs on standard error."""
    if chat := chat_for(url, model, timeout_s):
        from covey.language.programs.programmer import Programmer

        return Programmer(chat, "image" if api is Api.IMAGE else "objects", _tell)
    if api is not None:
        raise InputError("--llm-api needs the server's address too. Add --llm URL.")
    return None


def _tell(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
