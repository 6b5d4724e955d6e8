"""`covey score`."""

import json
import logging
import math
from pathlib import Path
from typing import Annotated

import typer

from covey.cli.reaching import Json
from covey.core.text import shown

_log = logging.getLogger(__name__)


def score(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder from `covey collect`.")],
    truth: Annotated[
        Path, typer.Option(metavar="FILE", help="A CSV table of goal,x,y, as RUN/truth.csv begins.")
    ],
    frame: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="What you measured from: a frame, or a robot for where it began. By default, the "
            "frame that the robots' configs name.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Give a trial's SR and SPL, from where the things truly were."""
    from covey.deploy.trials import scoring
    from covey.deploy.trials.score_files import PICTURE_FILE, score_fields, write_score

    scored = scoring.score(run, truth, frame)
    if as_json:
        print(json.dumps(score_fields(scored)))
    else:
        for each in scored.goals:
            error_m, goal = each.object_error_m, each.card.goal
            error = f"; its object is {error_m:.2f} m off" if math.isfinite(error_m) else ""
            print(shown(f"{goal.id}  {goal.title}: {each.card.summary}{error}"))
        verdict, longest_m = scored.verdict, max(j.path_m for j in scored.account.journeys.values())
        best = f", and d* is {verdict.d_star_m:.1f} m" if math.isfinite(verdict.d_star_m) else ""
        print(f"{verdict}. The longest path was {longest_m:.1f} m{best}.")
        for assumption in scored.assumptions:
            print(shown(assumption))
    for doubt in scored.doubts:
        _log.warning("In doubt: %s", shown(doubt))
    folder = run if run.is_dir() else run.parent
    try:
        write_score(folder, scored)
    except OSError as error:
        _log.warning("The score is not saved in %s (%s).", shown(folder), error.strerror)
    else:
        _log.info("See %s", shown(folder / PICTURE_FILE))
