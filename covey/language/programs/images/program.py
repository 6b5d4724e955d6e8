"""A program on a panorama, which a robot runs until the models have told it all that it asks."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from covey.core.arrays import Floats
from covey.core.camera import Frame
from covey.core.goals import Goal
from covey.language.programs import source
from covey.language.programs.images.panorama import Panorama
from covey.language.programs.images.patches import Choice, Patches
from covey.language.programs.images.sight import ANY_NOUN, MOST_TEXTS, Region, Sight
from covey.language.programs.objects import Declined
from covey.language.programs.runs import Ran, Run
from covey.language.programs.sandbox import ProgramError
from covey.perception.jobs import (
    Detect,
    Detected,
    Detection,
    Embedded,
    GoalsRead,
    Job,
    Query,
    ReadGoals,
    Result,
)

MOST_ROUNDS = 12


class ImageProgram:
    """It is given frames with `see`, and then `stitch`. A correction is run on the same ones."""

    def __init__(self, goal_id: str, text: str, job_id: Callable[[], int]) -> None:
        self._goal_id, self._job_id = goal_id, job_id
        self._frames: list[Frame] = []
        self._detections: dict[int, tuple[Detection, ...]] = {}  # by frame
        self._texts: dict[str, Query | None] = {}
        self._crops: dict[Region, Floats | None] = {}
        self._pending: dict[int, Callable[[Any], None]] = {}
        self._jobs: list[Job] = []
        self.panorama: Panorama | None = None
        self.begin(text)

    def begin(self, text: str) -> None:
        self._source, self._rounds = text, 0
        self._running: tuple[Run[Any], Patches, Sight] | None = None
        self.outcome: Choice | Declined | ProgramError | None = None
        self._texts.clear()  # so that it has the whole allowance
        self._crops.clear()
        self._read(list(dict.fromkeys([ANY_NOUN, *source.names_sought(text)]))[:MOST_TEXTS])

    @property
    def is_waiting(self) -> bool:
        """For the models. Frames are best taken once its words have been read."""
        return bool(self._pending)

    def see(self, frame: Frame) -> None:
        noting = self._expect(self._note_detections, len(self._frames))
        queries = tuple(q for text, q in self._texts.items() if q and text != ANY_NOUN)
        self._jobs.append(Detect(noting, frame.rgb, queries, frame.taken_s, frame.eye))
        self._frames.append(frame)

    def stitch(self, yaw: float) -> None:
        self.panorama = Panorama(self._frames, yaw)

    def take_jobs(self) -> list[Job]:
        jobs, self._jobs = self._jobs, []
        return jobs

    def learn(self, results: Iterable[Result]) -> None:
        for result in results:
            if note := self._pending.pop(result.id, None):
                note(result)

    def next_run(self) -> Run[Any] | None:
        if not self.panorama or self._pending or self._running or self.outcome is not None:
            return None
        detections = tuple(each for _, each in sorted(self._detections.items()))
        sight = Sight(self.panorama, detections, dict(self._texts), dict(self._crops))
        patches = Patches(sight)
        self._running = Run(self._source, patches), patches, sight
        return self._running[0]

    def accept(self, ran: Ran[Any]) -> None:
        if not self._running or ran.run is not self._running[0]:
            return
        (_, patches, sight), self._running = self._running, None
        texts, crops = list(patches.judge.texts_lacked), patches.judge.crops_lacked
        self._rounds += 1
        if not (texts or crops):
            self.outcome = ran.outcome
        elif self._rounds == MOST_ROUNDS:
            self.outcome = ProgramError(f"It still had questions after {MOST_ROUNDS} rounds.")
        else:
            self._read(texts)
            self._jobs += [sight.crop_job(self._expect(self._note_crop, c), c) for c in crops]

    def _read(self, texts: Sequence[str]) -> None:
        if goals := tuple(Goal(f"{self._goal_id}:{text}", "category", text) for text in texts):
            self._jobs.append(ReadGoals(self._expect(self._note_texts, texts), goals))

    def _expect(self, note: Callable[..., None], context: object) -> int:
        self._pending[job_id := self._job_id()] = partial(note, context)
        return job_id

    def _note_texts(self, texts: Sequence[str], result: GoalsRead) -> None:
        self._texts |= dict.fromkeys(texts) | {query.goal.text: query for query in result.queries}

    def _note_detections(self, view: int, result: Detected) -> None:
        self._detections[view] = result.detections

    def _note_crop(self, region: Region, result: Embedded) -> None:
        self._crops[region] = result.embedding
