"""What the goals that operators add during a run truly mean, as far as the simulator can tell."""

from covey.core.goals import Goal
from covey.sim.album import Album
from covey.sim.episodes import EpisodeGoal
from covey.sim.meanings import NO_LABEL, names_a_known_kind
from covey.sim.naming import is_understood, objects_meant
from covey.sim.scene import Scene


def resolve(goal: Goal, scene: Scene, album: Album) -> EpisodeGoal:
    if goal.kind != "photo":
        return EpisodeGoal(goal, objects_meant(goal.text, scene.objects))
    subject = album.subject(goal, scene.objects)
    return EpisodeGoal(goal, (subject,) if subject else ())


def why_unjudged(wanted: EpisodeGoal, album: Album) -> str | None:
    """A goal with no target is either absent or beyond the simulator, and only the first counts."""
    if wanted.targets or wanted.place:
        return None
    if wanted.goal.kind == "photo":
        return None if album.thing_id(wanted.goal) else "cannot tell what your own photo shows"
    goal = wanted.goal
    is_known = names_a_known_kind(goal) if goal.command else is_understood(goal.text)
    return None if is_known else NO_LABEL
