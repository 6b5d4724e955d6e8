"""The options of the commands whose robots can ask a VLM."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from covey.core.errors import InputError

if TYPE_CHECKING:
    from covey.core.vlm import Vlm

_PANEL = "VLM"
_URL = re.compile(r"://|^[\w.-]+:\d+")

VlmSource = Annotated[
    str | None,
    Option(
        metavar="URL|MODEL",
        help="An OpenAI-compatible API, whose key is read from COVEY_VLM_KEY, or a transformers "
        "model to run here, by its name or folder.",
        rich_help_panel=_PANEL,
    ),
]
VlmModel = Annotated[
    str | None,
    Option(metavar="NAME", help="The model to ask for at that URL.", rich_help_panel=_PANEL),
]
VlmTimeout = Annotated[
    float | None,
    Option(metavar="S", help="The longest wait for a reply: 30.", rich_help_panel=_PANEL),
]
VlmBudget = Annotated[
    int | None,
    Option(
        min=0,
        metavar="N",
        help="The most that a robot asks in a run: 1000.",
        rich_help_panel=_PANEL,
    ),
]
VlmCache = Annotated[
    Path | None,
    Option(
        metavar="DIR", help="Keep replies here, for later runs to reuse.", rich_help_panel=_PANEL
    ),
]


def vlm_for(
    source: str | None,
    model: str | None,
    timeout_s: float | None,
    budget: int | None,
    cache: Path | None,
) -> "Vlm | None":
    """A local model is fetched. A server is not tried, since robots can search without it."""
    if source is None:
        given = {"model": model, "timeout": timeout_s, "budget": budget, "cache": cache}
        if option := next((name for name, value in given.items() if value is not None), None):
            raise InputError(f"--vlm-{option} needs a VLM. Add --vlm URL, or --vlm MODEL.")
        return None
    from covey.core.vlm import LONGEST_TIMEOUT_S, Vlm
    from covey.models.local_vlm import fetched
    from covey.models.vlm import model_for

    if timeout_s is not None and not 0 < timeout_s <= LONGEST_TIMEOUT_S:
        raise InputError(
            f"--vlm-timeout cannot be {timeout_s:g}. Give over 0 s, and up to {LONGEST_TIMEOUT_S}."
        )
    if cache and cache.exists() and not cache.is_dir():
        raise InputError(f"--vlm-cache {cache} is a file. Name a folder.")
    table = {"timeout_s": timeout_s, "budget": budget, "cache": cache and str(cache.absolute())}
    table = {key: value for key, value in table.items() if value is not None}
    if _URL.search(source):
        settings = Vlm.model_validate(table | {"url": source, "model": model or None})
        model_for(settings)
        return settings
    if model is not None:
        raise InputError("--vlm-model is a name on a server. Give the server's URL as --vlm.")
    if not source.strip():
        raise InputError("--vlm is empty. Give a server's URL, or a model's name or folder.")
    fetched(source)
    return Vlm.model_validate(table | {"model": source}).found_from(Path("here"))
