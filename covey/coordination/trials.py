"""Which mission the team is on: a pure function of its trials, whatever order they arrive in.

- A trial lists the missions that it follows, back to one that a config named.
- A robot takes part in the trials that follow its config's mission, or are that mission. So a
  config that is given a new mission leaves them all behind.
- Of those, the one that follows the most missions counts, then the last by name, then by id.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from covey.coordination.notes import Trial, TrialEnd


@dataclass(frozen=True)
class Mission:
    name: str
    builds_on: tuple[str, ...] = ()  # missions whose maps and objects it starts with
    follows: tuple[str, ...] = ()  # missions whose transforms between frames still hold
    trial: Trial | None = None  # that began it, unless a config did
    end: TrialEnd | None = None

    @property
    def is_repositioned(self) -> bool:
        return self.trial is not None and self.trial.repositioned

    def reads_as(self, other: "Mission") -> bool:
        """Whether the same records count in both."""
        mine = self.name, self.builds_on, self.follows
        return mine == (other.name, other.builds_on, other.follows)


class Missions:
    """As they are for a config that has this `team.mission` and `team.builds_on`."""

    def __init__(
        self, configured: str, builds_on: tuple[str, ...], notes: Iterable[Trial | TrialEnd] = ()
    ) -> None:
        by_id = sorted(notes, key=lambda note: note.id)
        self._configured = Mission(configured, builds_on)
        self._ends = {note.mission: note for note in by_id if isinstance(note, TrialEnd)}
        self.trials = sorted((note for note in by_id if isinstance(note, Trial)), key=_rank)

    @property
    def current(self) -> Mission:
        name = self._configured.name
        ours = [trial for trial in self.trials if name in (trial.mission, *trial.follows)]
        return self._begun_by(ours[-1]) if ours else self._configured

    def named(self, name: str) -> Mission:
        """Any mission, past or present."""
        if trials := [trial for trial in self.trials if trial.mission == name]:
            return self._begun_by(trials[-1])
        return self._configured if name == self._configured.name else Mission(name)

    def trial(
        self, order_id: str, name: str, keep_map: bool = False, repositioned: bool = False
    ) -> Trial:
        """One that replaces the current mission."""
        now = self.current
        return Trial(
            id=order_id,
            mission=name,
            follows=(*now.trial.follows, now.name) if now.trial else (now.name,),
            builds_on=(*now.builds_on, now.name) if keep_map else (),
            repositioned=repositioned,
        )

    def _begun_by(self, trial: Trial) -> Mission:
        follows = *self._configured.builds_on, *trial.follows
        end = self._ends.get(trial.mission)
        return Mission(trial.mission, trial.builds_on, follows, trial, end)


def _rank(trial: Trial) -> tuple[int, str]:
    return len(trial.follows), trial.mission
