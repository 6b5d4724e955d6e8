"""`covey sim`."""

import math
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from covey.cli.llm import Llm, LlmApi, LlmModel, LlmTimeout, programmer_for
from covey.cli.sim_arena import (
    DEFAULT_ROBOTS,
    ArenaName,
    PolicyFile,
    TrackerFile,
    check_options,
    sim_arena,
)
from covey.cli.vlm import VlmBudget, VlmCache, VlmModel, VlmSource, VlmTimeout, vlm_for
from covey.core.errors import InputError
from covey.core.text import shown

if TYPE_CHECKING:
    from covey.sim.run import Outcome

_DEFAULT_TICKS, _REHEARSAL_TICKS = 500, 2400
_REHEARSAL_WIDTH_PX = 480


class PerceptionName(StrEnum):
    OWLVIT = "owlvit"
    MODELLED = "modelled"


class TransportName(StrEnum):
    ZENOH = "zenoh"
    MQTT = "mqtt"


class Agents(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    NONE = "none"


class UpAxis(StrEnum):
    Y = "y"
    Z = "z"


def sim(
    context: typer.Context,
    scene: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A floor plan, a ROS map or a glTF building. Without one, a house is generated.",
        ),
    ] = None,
    up: Annotated[
        UpAxis | None, Option(help="A glTF building's upward axis, if covey guesses it wrongly.")
    ] = None,
    seed: Annotated[
        int, Option(min=0, max=2**63 - 1, metavar="N", help="Draws the house, furniture and goals.")
    ] = 0,
    robots: Annotated[
        int | None,
        Option(min=1, max=32, metavar="K", help="How many robots: 3 unless --team says."),
    ] = None,
    goal: Annotated[
        list[str] | None,
        Option(
            "--goal",
            metavar="GOAL",
            help="A thing, a place or a need in your own words, or the path of a photo or a "
            "recording. Repeat it for more. Without any, three are drawn.",
        ),
    ] = None,
    mission: Annotated[
        list[str] | None,
        Option("--mission", metavar="FILE", help="A mission of several steps. --goal may say one."),
    ] = None,
    event: Annotated[
        list[str] | None,
        Option("--event", metavar="NAME@S", help="Raise a mission's outside event: bell@60."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new or empty folder. Without it, one in runs/.")
    ] = None,
    team: Annotated[
        Path | None, Option(metavar="FILE", help="A TOML file of each robot's body and sensors.")
    ] = None,
    people: Annotated[int, Option(min=0, max=20, metavar="N", help="How many walk about.")] = 0,
    strategy: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="How robots choose where to go: covey (the default), or another such as vlfm, "
            "dm3-nav or higa.",
        ),
    ] = None,
    perception: Annotated[
        PerceptionName, Option(help="The real models, or a fast stand-in that needs none.")
    ] = PerceptionName.OWLVIT,
    transport: Annotated[TransportName, Option(help="The team's radio.")] = TransportName.ZENOH,
    budget: Annotated[
        int | None,
        Option(min=2000, max=10**9, metavar="BYTES_PER_S", help="The most that a robot may send."),
    ] = None,
    secure: Annotated[
        bool, Option("--secure", help="Give the team keys, for TLS and signed records.")
    ] = False,
    unknown_starts: Annotated[
        bool, Option("--unknown-starts", help="The robots share no frame, and must align.")
    ] = False,
    fault: Annotated[
        list[str] | None,
        Option(
            "--fault",
            metavar="FAULT",
            help="kill:r1@20, restart:r1@20, freeze:r1@20-40, partition:r0/r1,r2@10-60, loss:0.3, "
            "range:5, drift:r1:0.02, jump:r1@20, odom-reset:r1@20, move:g0@60 or remove:g0@60. "
            "Repeat it for more.",
        ),
    ] = None,
    ticks: Annotated[
        int | None,
        Option(
            min=1,
            metavar="N",
            help="The time limit, at 0.5 s each: 500, 2400 with --ros2, and none with --stay.",
        ),
    ] = None,
    props: Annotated[
        bool, Option("--props", help="Furnish with the built-in props, which need no download.")
    ] = False,
    realtime: Annotated[
        bool, Option("--realtime", help="Go no faster than the wall clock.")
    ] = False,
    stay: Annotated[
        bool, Option("--stay", help="Keep the team alive for more goals, until Ctrl-C.")
    ] = False,
    no_goals: Annotated[
        bool, Option("--no-goals", help="With --stay: draw none, and wait for yours.")
    ] = False,
    view: Annotated[bool, Option("--view", help="Watch and direct it in a browser.")] = False,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="With --view: the page's port.")
    ] = None,
    ros2: Annotated[
        bool, Option("--ros2", help="Rehearse: each robot speaks ROS 2, in wall-clock time.")
    ] = False,
    profile: Annotated[
        list[str] | None,
        Option(
            "--profile",
            metavar="PROFILE",
            help="With --ros2: a profile of `covey init`, or a ROBOT.toml. One for each robot.",
        ),
    ] = None,
    agents: Annotated[
        Agents, Option(help="With --ros2: `paused` leaves `covey resume` to you, and `none` all.")
    ] = Agents.RUNNING,
    width: Annotated[
        int | None,
        Option(min=80, max=1920, metavar="PX", help="With --ros2: of the images, by default 480."),
    ] = None,
    llm: Llm = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = 60.0,
    llm_api: LlmApi = None,
    vlm: VlmSource = None,
    vlm_model: VlmModel = None,
    vlm_timeout: VlmTimeout = None,
    vlm_budget: VlmBudget = None,
    vlm_cache: VlmCache = None,
    arena: ArenaName = None,
    policy: PolicyFile = None,
    tracker: TrackerFile = None,
) -> None:
    """Run a team of robot processes in a simulated flat, or in an arena."""
    check_options(context)
    if arena is not None:
        return sim_arena(context.params)
    from covey.agent.config import Team
    from covey.sim.builds import Build, read_team
    from covey.sim.launcher import simulate
    from covey.sim.options import SimOptions
    from covey.sim.rehearsal.parts import read_part

    if not ros2 and (profile or width or agents is not Agents.RUNNING):
        raise InputError("--profile, --agents and --width are for a rehearsal. Add --ros2.")
    if no_goals and (goal or mission or not stay):
        raise InputError("--no-goals waits for an operator's. Add --stay, and leave out --goal.")
    if port is not None and not view:
        raise InputError("--port is the page's. Add --view.")
    programmer = programmer_for(llm, llm_model, llm_timeout, llm_api)
    if programmer and (ros2 or not goal):
        raise InputError(
            "--llm reads each --goal, and does not go with --ros2. Give a live team its sentences "
            "with `covey say --llm`."
        )
    if ros2 and team:
        raise InputError("--team does not go with --ros2. Give each robot with --profile.")
    profiles = profile or ["generic"] * ros2
    if len(profiles) == 1:
        profiles *= robots or (1 if profile else DEFAULT_ROBOTS)
    parts = [read_part(each) for each in profiles]
    builds = tuple(part.build for part in parts) or (
        read_team(team) if team else (Build(),) * (robots or DEFAULT_ROBOTS)
    )
    if robots and robots != len(builds):
        raise InputError(
            f"--robots is {robots}, but {team or '--profile'} lists {len(builds)}. Leave it out."
        )
    options = SimOptions(
        scene=scene,
        up=up.value if up else None,
        seed=seed,
        goals=tuple(goal or ()),
        missions=tuple(mission or ()),
        events=tuple(event or ()),
        draws_goals=not no_goals,
        strategy=strategy or (parts[0].config.strategy if parts else "covey"),
        perception=perception,
        transport=transport.value,
        budget_bytes_per_s=budget or (parts[0].config.team if parts else Team()).budget_bytes_per_s,
        secure=secure,
        unknown_starts=unknown_starts,
        faults=tuple(fault or ()),
        props=props,
        max_ticks=ticks or (None if stay else _REHEARSAL_TICKS if ros2 else _DEFAULT_TICKS),
        realtime=realtime or ros2 or stay or view,
        stay=stay,
        view=view,
        port=port,
        profiles=tuple(profiles),
        people=people,
        robots=builds,
        vlm=vlm_for(vlm, vlm_model, vlm_timeout, vlm_budget, vlm_cache),
    )
    if not ros2:
        return _report(simulate(options, out, programmer))
    from covey.sim.rehearsal.launcher import present, rehearse

    width_px = width or _REHEARSAL_WIDTH_PX
    if agents is not Agents.NONE:
        return _report(rehearse(options, parts, out, width_px, agents is Agents.PAUSED))
    for robot in present(options, parts, out, width_px).robots.values():
        print(f"{robot.name} drove {robot.path_m:.1f} m, with {robot.collisions} collisions.")
    return None


def _report(outcome: "Outcome") -> None:
    from covey.coordination.programs import program_news

    run = outcome.run
    if (mission := outcome.knowledge.mission).trial:
        print(f"These are of the last trial, {mission.name}. `covey collect` gives the others.")
    for each in outcome.goals:
        print(shown(f"{each.wanted.goal.id}  {each.wanted.goal.title}: {each.summary}"))
        if news := program_news(outcome.knowledge.board, each.wanted.goal):
            print(shown(f"{each.wanted.goal.id}  {news}"))
    for plan in outcome.plans:
        print(shown(f'{plan.plan.id}  mission "{plan.plan.note.text}": {plan.summary}'))
    for aftermath in run.meters.aftermaths:
        print(f"{aftermath.fault}: {aftermath.summary}")
    collisions = sum(robot.collisions for robot in run.world.robots.values())
    ended, verdict = str(run.ended).capitalize(), outcome.verdict or "not scored"
    print(f"{ended} after {run.world.ticks} ticks: {verdict}, {collisions} collisions.")
    for robot in run.world.robots.values():
        if robot.has_fallen:
            print(f"{robot.name} fell over a drop.")
        if math.isfinite(robot.nearest_person_m):
            print(f"{robot.name} drove to within {robot.nearest_person_m:.2f} m of a person.")
    if tally := run.meters.vlm:
        print(f"VLM: {tally.summary}")
    if run.options.perception == PerceptionName.MODELLED:
        print("Perception was modelled: these figures are not the real models'.")
    print(f"See {run.folder / 'overview.png'}")
    if run.has_failed:
        raise typer.Exit(1)
