"""`covey learn automata`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from covey.cli.llm import LlmModel, LlmTimeout, chat_for


def automata(
    mission: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A mission file to learn beside the arena's. Repeat for more."),
    ] = None,
    sentences: Annotated[
        int, Option(min=100, max=10**6, metavar="N", help="Paraphrases in the data set.")
    ] = 200_000,
    steps: Annotated[
        int, Option(min=1, max=10**6, metavar="N", help="Of training the reader of sentences.")
    ] = 10_000,
    gru_steps: Annotated[
        int, Option(min=1, max=10**6, metavar="N", help="Of training the GRU.")
    ] = 2000,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Of everything.")] = 0,
    llm: Annotated[
        str | None,
        Option(
            metavar="URL",
            help="An OpenAI-compatible API, whose LLM adds paraphrases to the templates'. "
            "Its key is read from COVEY_LLM_KEY.",
        ),
    ] = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = 120.0,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder, or one to resume. Or one in runs/.")
    ] = None,
) -> None:
    """Train one GRU that tells, from a sentence and events, the mission and its state."""
    from covey.learn.automata.own import read_own

    own, chat = read_own(mission or []), chat_for(llm, llm_model, llm_timeout)

    from covey.learn.automata.training import Recipe, train  # torch is slow to import

    weights = train(Recipe(sentences, steps, gru_steps, seed), own, chat, out)
    scoring = shlex.join(["covey", "bench", "automata", "--tracker", str(weights)])
    print(f"Wrote {weights}. Score it with: {scoring}")
