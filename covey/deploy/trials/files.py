"""The files of a collected trial that people and their scripts read."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from covey.coordination.notes import Claim
from covey.core.files import write_bytes, write_json
from covey.core.geometry import IDENTITY
from covey.core.goals import Goal
from covey.core.text import file_stem
from covey.deploy.run_folder import FORMAT, rounded, write_objects, write_ply
from covey.deploy.trials.account import CANCELLED, Account, Action
from covey.deploy.trials.collecting import Collected, Holding
from covey.deploy.trials.picture import card_of, draw_trial
from covey.deploy.trials.truth import COLUMNS, blank_row
from covey.language.understanding import understood

TRUTH_FILE = "truth.csv"
_UNLISTED = {"note", "photo", "command", "plan"}  # of an action: its name, and what is binary
_PATH_COLUMNS = "time_s", "x", "y", "yaw", "frame", "driven_m", "state", "paused", "goal"


def write_files(collected: Collected) -> dict[str, object]:
    """It returns what it writes as result.json."""
    folder, account, label = collected.folder, collected.account, collected.label
    known, holdings = account.knowledge, collected.holdings()
    write_ply(folder / "map.ply", known.voxels.occupied_points())
    poses = (pose for robot in account.journeys for pose in account.trajectory(robot)[-1:])
    objects = [(each.label, each.box) for each in known.perceiver.objects()]
    write_objects(folder / "objects.json", next(poses, IDENTITY), objects)
    result: dict[str, object] = {
        "format": FORMAT,
        "team": label.team,
        "mission": label.mission,
        "frame": account.frame,
        "ended": "trial ended" if label.is_over else None,
        "sr": None,
        "spl": None,
        "d_star_m": None,
        "robots": [_robot(folder, account, name, held) for name, held in holdings.items()],
        "goals": [_goal(folder, account, goal) for goal in account.goals],
        "actions": [_action(action) for action in account.actions()],
    }
    write_json(folder / "result.json", result)
    cards = [card_of(account, goal) for goal in account.goals]
    draw_trial(folder / "overview.png", account, holdings, f"{label.mission}, not scored", cards)
    if not (folder / TRUTH_FILE).exists():  # it is the user's from now on
        goals = [goal for goal in account.goals if account.status(goal) != CANCELLED]
        if goals:
            _write_csv(folder / TRUTH_FILE, COLUMNS, (blank_row(goal, goals) for goal in goals))
    return result


def _robot(folder: Path, account: Account, name: str, held: Holding) -> dict[str, object]:
    fields: dict[str, object] = {"id": name, **held._asdict()}
    if held.data == "missing":
        return fields | {"path_m": None, "trajectory": []}
    journey, own = account.journeys[name], folder / "robots" / file_stem(name)
    own.mkdir(parents=True, exist_ok=True)
    for number, config in enumerate(dict.fromkeys(each.config for each in journey.setups), start=1):
        write_bytes(own / f"config{f'-{number}' * (number > 1)}.toml", config.encode())
    rows = []
    for since_s, frame, moment in journey.steps:
        placed = account.placed(frame, moment.pose)
        where = *rounded(placed or moment.pose), account.frame if placed else frame
        doing = moment.state, moment.paused, moment.goal_id
        rows.append([round(since_s, 2), *where, moment.driven_m, *doing])
    _write_csv(own / "path.csv", _PATH_COLUMNS, rows)
    trajectory, start = account.trajectory(name), account.start(name)
    return fields | {
        "path_m": round(journey.path_m, 3),
        "duration_s": round(journey.steps[-1].since_s, 1) if journey.steps else None,
        "restarts": journey.restarts,
        "aligned": bool(start) and len(trajectory) == len(journey.steps),
        "start": start and rounded(start),
        "versions": journey.setups[-1].versions if journey.setups else None,
        "trajectory": [rounded(pose) for pose in trajectory],
    }


def _goal(folder: Path, account: Account, goal: Goal) -> dict[str, object]:
    claims = {claim: _claim(folder, account, claim) for claim in account.claims(goal)}
    standing = account.board.standing(goal.id)
    return {
        "id": goal.id,
        "kind": goal.kind,
        "text": goal.text,
        "understood": understood(goal),
        "photo": _save_jpeg(folder, "photos", goal.id, goal.photo),
        "status": account.status(goal),
        "found": None,
        "claim": standing and claims[standing],
        "claims": list(claims.values()),
        "targets": None,
    }


def _claim(folder: Path, account: Account, claim: Claim) -> dict[str, object]:
    is_placed, journey = account.board.is_placed(claim), account.journeys.get(claim.robot)
    time_s = journey.learnt_s.get(f"{claim.note}/{claim.id}") if journey else None
    return {
        "id": claim.id,
        "robot": claim.robot,
        "time_s": time_s and round(time_s, 2),
        "pose": rounded(claim.pose) if is_placed else None,
        "object": rounded(claim.center) if is_placed else None,
        "probability": round(claim.probability, 3),
        "fate": account.fate(claim),
        "crop": _save_jpeg(folder, "crops", claim.id, account.board.crop(claim)),
    }


def _action(action: Action) -> dict[str, object]:
    details = action.note.model_dump(mode="json", exclude=_UNLISTED, exclude_defaults=True)
    heard_s = {robot: round(time_s, 2) for robot, time_s in action.heard_s.items()}
    return {"action": action.note.note, "by": action.by, **details, "heard_s": heard_s}


def _save_jpeg(folder: Path, kind: str, name: str, jpeg: bytes | None) -> str | None:
    if jpeg is None:
        return None
    (folder / kind).mkdir(exist_ok=True)
    write_bytes(folder / (path := f"{kind}/{file_stem(name)}.jpg"), jpeg)
    return path


def _write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    padded = ([*row, *[""] * (len(columns) - len(row))] for row in rows)
    csv.writer(text, lineterminator="\n").writerows([columns, *padded])
    write_bytes(path, text.getvalue().encode())
