"""A team has many lefts, so each command gets one: that of a robot as it heard the command."""

from covey.agent.knowledge import Knowledge
from covey.coordination.board import Board
from covey.coordination.notes import Vantage
from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.language.command import command_of


def share_vantages(robot: str, pose: Pose, now_s: float, known: Knowledge) -> None:
    board, poses = known.board, {}
    for goal in (*board.goals, *board.finished_goals):
        if not (command := command_of(goal)):
            continue
        vantage = vantage_of(goal, board)
        if not vantage or robot == command.robot != vantage.robot:
            board.post(vantage := Vantage(id=goal.id, robot=robot, pose=pose, time_s=now_s))
        poses[goal.id] = Pose(*vantage.pose)
    known.perceiver.vantages = poses


def vantage_of(goal: Goal, board: Board) -> Vantage | None:
    """The robot that a command names outranks the rest, and then the first by name does."""
    command = command_of(goal)
    heard = {note.robot: note for note in board.notes(Vantage) if note.id == goal.id}
    return heard.get(command.robot or "", heard[min(heard)]) if command and heard else None
