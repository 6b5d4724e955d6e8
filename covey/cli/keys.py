"""`covey keys`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from covey.cli.help import Commands
from covey.core.errors import InputError

if TYPE_CHECKING:
    from covey.comms.authority import Member

keys = Commands("Make the keys that let only the team in.")

_Folder = Annotated[Path, Argument(metavar="FOLDER", help="The team's folder of keys.")]
_Robots = Annotated[
    list[str] | None, Option("--robot", metavar="NAME", help="A robot. Repeat it for more.")
]
_Operators = Annotated[
    list[str] | None, Option("--operator", metavar="NAME", help="A person's computer.")
]
_Brokers = Annotated[
    list[str] | None,
    Option("--broker", metavar="NAME", help="An MQTT broker, which can carry but not write."),
]


@keys.command("init")
def init(
    folder: _Folder,
    team: Annotated[str, Option(metavar="NAME", help="team.name in the configs.")] = "covey",
    robots: _Robots = None,
    operators: _Operators = None,
    brokers: _Brokers = None,
) -> None:
    """Make a team's authority, and a folder of keys for each member."""
    from covey.comms.authority import AUTHORITY, add_members, check_new, make_team

    members = _members(robots, operators, brokers)
    check_new(folder, members)
    make_team(folder, team)
    add_members(folder, members)
    print(f"Made the team {team!r}. Keep {folder / AUTHORITY} off the robots: it can add members.")
    _tell(folder, members)


@keys.command("add")
def add(
    folder: _Folder, robots: _Robots = None, operators: _Operators = None, brokers: _Brokers = None
) -> None:
    """Make keys for more members. The others need nothing new."""
    from covey.comms.authority import add_members

    if not (members := _members(robots, operators, brokers)):
        raise InputError("No member is named. Give --robot, --operator or --broker.")
    add_members(folder, members)
    _tell(folder, members)


@keys.command("list")
def list_(folder: _Folder) -> None:
    """Show who has keys."""
    from covey.comms.authority import list_members

    team, members = list_members(folder)
    print(f"The team {team!r}:")
    for name, role in members:
        print(f"  {role:<8}  {name}")


def _members(
    robots: list[str] | None, operators: list[str] | None, brokers: list[str] | None
) -> list["Member"]:
    from covey.comms.authority import Member, Role

    named = {Role.ROBOT: robots, Role.OPERATOR: operators, Role.BROKER: brokers}
    return [Member(name, role) for role, names in named.items() for name in names or ()]


def _tell(folder: Path, members: list["Member"]) -> None:
    for name, role in members:
        use = "for its TLS" if role == "broker" else "and give its path there as team.keys"
        print(f"Copy {folder / name} to the {role} {name}, {use}.")
