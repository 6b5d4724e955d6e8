"""Which frames the models are shown, and what in them matters most."""

from collections.abc import Sequence

from covey.coordination.tasks import Task
from covey.core.camera import Frame
from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.language.seeking import Seeker
from covey.mapping.floor import FloorGrid
from covey.perception.jobs import Job


class Gaze:
    def __init__(self, perceiver: Seeker, floor: FloorGrid) -> None:
        self._perceiver = perceiver
        self._floor = floor
        self.is_examining = False  # it stands where its task is seen from, and has looked

    def want(self, goals: Sequence[Goal], task: Task | None) -> list[Job]:
        jobs = self._perceiver.want(goals)
        self._perceiver.take_turns(goals, task.goal if task else None)
        return jobs

    def look(self, frames: Sequence[Frame], pose: Pose, task: Task | None) -> list[Job]:
        focus = task.candidate.box if task and task.candidate else None
        was_examining = self.is_examining
        can_see = was_examining or any(not frame.eye for frame in frames)
        self.is_examining = can_see and bool(task and task.is_examining(pose))
        see, has_arrived = self._perceiver.see, self.is_examining and not was_examining
        return [
            job
            for frame in frames
            for job in see(frame, focus, has_arrived and not frame.eye, self._floor.ground_under)
        ]
