"""Workers that answer a Perceiver's jobs without models."""

from covey.perception.jobs import Detect, Detected, Embedded, GoalsRead, Job, ReadGoals, Result


class BlindWorker:
    """Understands no goal and sees nothing."""

    def run(self, job: Job) -> Result:
        if isinstance(job, ReadGoals):
            return GoalsRead(job.id)
        return Detected(job.id) if isinstance(job, Detect) else Embedded(job.id)
