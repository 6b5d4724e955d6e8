"""score.json and score.png."""

from pathlib import Path

from covey.core.files import write_json
from covey.deploy.run_folder import FORMAT, box_fields, if_known
from covey.deploy.trials.picture import draw_trial
from covey.deploy.trials.scoring import GoalScore, Score

SCORE_FILE, PICTURE_FILE = "score.json", "score.png"


def score_fields(score: Score) -> dict[str, object]:
    account, verdict = score.account, score.verdict
    paths_m = {name: round(each.path_m, 3) for name, each in account.journeys.items()}
    return {
        "format": FORMAT,
        "mission": account.mission.name,
        "frame": account.frame,
        "sr": round(verdict.sr, 4),
        "spl": if_known(verdict.spl, 4),
        "d_star_m": if_known(verdict.d_star_m, 3),
        "robots": [
            {
                "id": name,
                "data": held.data,
                "path_m": paths_m.get(name) if held.data != "missing" else None,
            }
            for name, held in score.holdings.items()
        ],
        "goals": [_goal_fields(each) for each in score.goals],
        "assumptions": score.assumptions,
        "doubts": score.doubts,
    }


def write_score(folder: Path, score: Score) -> None:
    write_json(folder / SCORE_FILE, score_fields(score))
    found = score.verdict.found.values()
    title = (
        f"{score.account.mission.name}: {sum(found)} of {len(found)} goals found, {score.verdict}"
    )
    cards = [each.card for each in score.goals]
    draw_trial(folder / PICTURE_FILE, score.account, score.holdings, title, cards)


def _goal_fields(score: GoalScore) -> dict[str, object]:
    card = score.card
    return {
        "id": card.goal.id,
        "kind": card.goal.kind,
        "text": card.goal.text,
        "found": card.found,
        "outcome": card.summary,
        "claim": card.claim and card.claim.id,
        "from_viewpoint_m": if_known(score.from_viewpoint_m, 3),
        "object_error_m": if_known(score.object_error_m, 3),
        "targets": [box_fields(box) for box in card.targets],
    }
