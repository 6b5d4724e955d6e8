"""A snapshot in the words of the page. static/index.html says where each field goes."""

from collections.abc import Iterable, Sequence

from covey.console.pictures import Pictures, inline
from covey.console.requests import Json
from covey.console.scene import HEIGHT_RAMP, LAYERS, Scene
from covey.console.scene.palette import OVERLAP, Palette
from covey.team.plan_states import PlanState
from covey.team.questions import CandidateState
from covey.team.snapshot import GoalState, OrderState, RobotState, Snapshot

_SLOW_LINK_S = 1.5
_LOW_BATTERY = 0.2


def panels(snapshot: Snapshot, palette: Palette, pictures: Pictures) -> Json:
    robots = [_robot(each, palette) for each in snapshot.robots]
    by_name = {each.name: each for each in snapshot.robots}
    wanted = [each for each in snapshot.goals if each.status != "cancelled"]
    found = sum(each.status == "found" for each in wanted)
    heard = sum(each.is_live for each in snapshot.robots)
    # Newest first, beside where they are typed. Cancelled ones only take up room.
    goals = sorted(snapshot.goals, key=lambda goal: goal.status != "cancelled")[::-1]
    steps = {step.goal_id for plan in snapshot.plans for step in plan.steps}
    plans = sorted(snapshot.plans, key=lambda plan: plan.status != "cancelled")[::-1]
    return {
        "team": snapshot.team,
        "trial": snapshot.trial,
        "goals": [
            _goal(each, by_name, palette, pictures) | {"is_step": each.id in steps}
            for each in goals
        ],
        "plans": [_plan(each) for each in plans],
        "is_idle": not (goals or plans),
        "viewpoints": [
            {"id": name, "name": f"seen from {name or 'any robot'}"} for name in ("", *by_name)
        ],
        "goals_tally": f"{found} of {len(wanted)} found" if wanted else "",
        "robots": robots,
        "robots_tally": f"{heard} of {len(robots)} heard" if robots else "",
        "orders": _banners(snapshot.orders),
    }


def legend(snapshot: Snapshot, scene: Scene) -> Json:
    if scene.colouring == "robot":
        keys = [_named(each.name, scene.palette) for each in snapshot.robots if each.is_aligned]
        if len(keys) > 1:
            keys.append({"id": " ", "name": "overlap", "colour": _css(OVERLAP)})
    else:
        keys = [
            {"id": name, "name": name, "colour": _css(HEIGHT_RAMP[at])}
            for name, at in (("low", 0), ("middle", len(HEIGHT_RAMP) // 2), ("high", -1))
        ]
    return {
        "keys": keys,
        "colourings": [
            {"id": each, "is_on": each == scene.colouring} for each in ("robot", "height")
        ],
        "layers": [{"id": each, "is_on": each in scene.layers} for each in LAYERS],
        "cut_m": scene.cut_m,
        "cut": f"{scene.cut_m:.1f} m",
    }


def labels(scene: Scene) -> list[Json]:
    """In the order in which they get their places."""
    return [
        {
            "id": key,
            "text": label.text,
            "at": [round(float(metres), 2) for metres in label.at],
            "colour": _css(label.colour),
            "is_minor": label.is_minor,
        }
        for key, label in sorted(scene.labels.items(), key=lambda each: each[1].is_minor)
    ]


def candidates(weighed: Sequence[CandidateState]) -> list[Json]:
    return [
        {
            "id": rank,
            "label": each.label,
            "probability": f"{each.probability:.0%}",
            "verdict": each.verdict,
            "reason": each.reason,
            "place": _place(each.box.center) if each.box else "",
            "crop": inline(each.crop),
        }
        for rank, each in enumerate(weighed)
    ]


def _goal(
    goal: GoalState, robots: dict[str, RobotState], palette: Palette, pictures: Pictures
) -> Json:
    claim = goal.claim
    crew = [
        {**_named(name, palette), "why": robots[name].why if name in robots else ""}
        for name in goal.robots
    ]
    is_told = goal.status == "found" or any(each["why"] for each in crew)
    card = {
        "id": goal.id,
        "text": goal.text,
        "understood": "" if goal.kind == "photo" else goal.understood,
        "program": goal.program,
        "status": goal.status,
        "verdict": goal.verdict,
        "is_open": goal.status != "cancelled",
        "photo": pictures.path_of(goal.photo),
        "crew": crew,
        "why": "" if is_told and not (goal.program or goal.opinions) else goal.why,
        "rejected": f"{_count(len(goal.rejected), 'claim')} rejected" if goal.rejected else "",
        "claims": [],
    }
    if claim and goal.status != "cancelled":
        card["claims"] = [
            {
                **_named(claim.robot, palette),
                "id": claim.id,
                "crop": pictures.path_of(claim.crop),
                "probability": f"{claim.probability:.0%}",
                "place": _place(claim.box.center) if claim.box else "in a frame of its own",
                "short": "" if claim.short_m is None else f"stopped {claim.short_m:.1f} m from it",
            }
        ]
    return card


def _plan(plan: PlanState) -> Json:
    return {
        "id": plan.id,
        "text": plan.text,
        "understood": plan.understood,
        "status": plan.status,
        "why": "" if plan.is_over else plan.why,
        "is_open": not plan.is_over,
        "steps": [
            {"id": step.name, "understood": step.understood, "status": step.status}
            for step in plan.steps
        ],
        "awaited": [{"id": name, "plan": plan.id} for name in plan.awaited],
    }


def _robot(robot: RobotState, palette: Palette) -> Json:
    state, tone = _state(robot)
    age_s, battery, rate = robot.link_age_s, robot.battery, robot.sent_bytes_per_s
    facts = [
        age_s is not None and _fact("link age", _age(age_s), age_s > _SLOW_LINK_S),
        rate is not None and _fact("sends", f"{rate / 1000:.1f} kB/s"),
        battery is not None and _fact("battery", f"{battery:.0%}", battery < _LOW_BATTERY),
        _fact("driven", f"{robot.driven_m:.1f} m"),
        _fact("frame", "aligned" if robot.is_aligned else "not aligned", not robot.is_aligned),
        rate is not None and robot.is_live and _health(robot.troubles),
    ]
    return {
        **_named(robot.name, palette),
        "state": state,
        "tone": tone,
        "why": robot.why if robot.is_live else "",
        "facts": [fact for fact in facts if fact],
        "troubles": [{"id": text} for text in dict.fromkeys(robot.troubles)],
        "hears": _listed("Hears {} directly", set(robot.neighbours)),
        "is_unaligned": not robot.is_aligned,
    }


def _state(robot: RobotState) -> tuple[str, str]:
    if not robot.is_live:
        return "not heard", "bad"
    if robot.paused:
        return robot.paused, "warn"
    if robot.returning:
        return f"going home: {robot.returning}", "plain"
    return robot.state or "at work", "plain"


def _health(troubles: Sequence[str]) -> Json:
    return _fact("health", _count(len(troubles), "fault") if troubles else "good", bool(troubles))


def _banners(orders: Sequence[OrderState]) -> list[Json]:
    """Stops show as one, however often the button was pressed. Others only until acknowledged."""
    banners = []
    if stops := [each for each in orders if each.kind == "stop"]:
        held = {name for each in stops for name in each.acknowledged}
        loose = {name for each in stops for name in each.unacknowledged} - held
        banners.append(
            {
                "id": "stop",
                "title": "Stop" if loose else "Stopped",
                "tone": "bad" if loose else "warn",
                "acknowledged": _listed("Acknowledged by {}", held),
                "unacknowledged": _listed(
                    "Not acknowledged by {}, which may still be moving", loose
                ),
            }
        )
    for kind, title in (("home", "Go home"), ("send", "Go to a point")):
        if silent := {name for each in orders if each.kind == kind for name in each.unacknowledged}:
            words = _listed("Not acknowledged by {}", silent)
            banners.append({"id": kind, "title": title, "tone": "warn", "unacknowledged": words})
    return banners


def _listed(sentence: str, robots: set[str]) -> str:
    return sentence.format(", ".join(sorted(robots))) if robots else ""


def _place(point: Sequence[float]) -> str:
    return f"at {point[0]:.1f}, {point[1]:.1f}"


def _fact(name: str, value: str, is_amiss: bool = False) -> Json:
    return {"id": name, "value": value, "tone": "warn" if is_amiss else "plain"}


def _named(robot: str, palette: Palette) -> Json:
    return {"id": robot, "name": robot, "colour": _css(palette.of(robot))}


def _age(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _css(colour: Iterable[int]) -> str:
    return f"#{bytes(map(int, colour)).hex()}"
