"""What makes simulated robots one team: their names, frame, radio, keys and goals."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from covey.agent.config import GoalEntry, RobotConfig, Team, save_settings
from covey.comms.authority import Member, Role, add_members, make_team
from covey.coordination.notes import PlanNote
from covey.core.files import write_bytes
from covey.core.goals import Goal
from covey.core.names import SIM_MISSION
from covey.core.robot import Settings
from covey.language.automata.plan import Plan
from covey.language.command import command_of
from covey.sim.launch import FRAME, Launch
from covey.sim.processes import LOOPBACK, free_ports
from covey.sim.run import Run
from covey.team.whereabouts import TEAM_FILE

_KEYS, _BROKER, _OPERATOR = "keys", "broker", "operator"


class _OperatorsConfig(Settings):
    format: Literal[1] = 1
    team: Team


def make_keys(run: Launch) -> Path:
    """Returns the folder of those for a broker."""
    make_team(run.folder / _KEYS, Team().name, run.world.robots)
    add_members(
        run.folder / _KEYS, [Member(_BROKER, Role.BROKER), Member(_OPERATOR, Role.OPERATOR)]
    )
    return (run.folder / _KEYS / _BROKER).absolute()


def briefed(run: Run, own: Sequence[RobotConfig]) -> list[RobotConfig]:
    """With the frame, strategy and goals of a run in a flat."""
    options = run.options
    goals = tuple(_goal_entry(wanted.goal, run.folder) for wanted in run.episode.goals)
    goals += tuple(map(_plan_entry, run.plans))
    return [
        config.model_copy(
            update={
                "frame": None if options.unknown_starts else FRAME,
                "strategy": options.strategy,
                "vlm": options.vlm or config.vlm,
                "goals": goals if name == run.schedule.operators_robot else (),  # the rest hear
            }
        )
        for name, config in zip(run.world.robots, own, strict=True)
    ]


def write_configs(run: Launch, own: Sequence[RobotConfig], broker: str | None) -> list[Path]:
    """`own` has all else that each robot is told."""
    options = run.options
    protocol = "tls" if options.secure else "tcp"
    endpoints = [f"{protocol}/{LOOPBACK}:{port}" for port in free_ports(len(own))]
    paths = [run.folder / f"{name}.toml" for name in run.world.robots]

    def team_for(name: str, listen: Sequence[str], connect: Sequence[str]) -> Team:
        return Team(
            mission=SIM_MISSION,
            transport=options.transport,
            broker=broker,
            listen=() if broker else tuple(listen),
            connect=() if broker else tuple(connect),
            keys=f"{_KEYS}/{name}" if options.secure else None,
            budget_bytes_per_s=options.budget_bytes_per_s,
        )

    save_settings(_OperatorsConfig(team=team_for(_OPERATOR, (), endpoints)), operators_config(run))
    for number, (name, config) in enumerate(zip(run.world.robots, own, strict=True)):
        team = team_for(name, [endpoints[number]], endpoints[:number])
        save_settings(config.model_copy(update={"name": name, "team": team}), paths[number])
    return paths


def operators_config(run: Launch) -> Path:
    """By which an operator's command reaches every robot."""
    return run.folder / TEAM_FILE


def threads_for_each(robots: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max((cores or 1) // robots, 1)


def _plan_entry(note: PlanNote) -> GoalEntry:
    as_json = Plan.decode(note.plan).model_dump_json(exclude_defaults=True)
    return GoalEntry(id=note.id, find=note.text, plan=as_json)


def _goal_entry(goal: Goal, folder: Path) -> GoalEntry:
    if command := command_of(goal):
        as_json = command.model_dump_json(exclude_defaults=True)
        return GoalEntry(id=goal.id, find=goal.text, command=as_json)
    if goal.kind != "photo":
        return GoalEntry(id=goal.id, find=goal.text, kind=goal.kind)
    write_bytes(folder / f"{goal.id}.jpg", goal.photo or b"")
    return GoalEntry(id=goal.id, find=f"{goal.id}.jpg")
