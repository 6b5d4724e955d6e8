"""A vision-language model as a robot knows it: its settings, questions to it, and their count."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from covey.core.arrays import Image
from covey.core.paths import beside
from covey.core.robot import Settings

Outcome = Literal["answered", "late", "failed", "nonsense"]

LONGEST_TIMEOUT_S = 3600

_Text = Annotated[str, Field(min_length=1)]


class Vlm(Settings):
    """The `[vlm]` table. Without a `url`, `model` runs in the robot's own process."""

    url: _Text | None = None  # of an OpenAI-compatible API
    model: _Text | None = None  # its name there, or else a Hugging Face name or a folder
    timeout_s: Annotated[float, Field(strict=True, gt=0, le=LONGEST_TIMEOUT_S)] = 30.0
    budget: Annotated[int, Field(strict=True, ge=0)] = 1000  # questions, in one run of a robot
    log: _Text | None = None  # a folder, by default vlm/ in the robot's state
    cache: _Text | None = None  # a folder, by default cache/ in that

    @model_validator(mode="after")
    def _names_a_model(self) -> Self:
        if not (self.url or self.model):
            raise ValueError("Give the url of a server, or a model to run on this computer")
        return self

    @property
    def title(self) -> str:
        """Without the URL's query, which may be private."""
        return " at ".join(filter(None, [self.model, (self.url or "").partition("?")[0]]))

    def found_from(self, config_path: Path) -> Self:
        """With the folders that it names as absolute paths."""
        named = {"log": self.log, "cache": self.cache}
        if self.model and not self.url:
            is_path = self.model.startswith((".", "~/")) or beside(config_path, self.model).is_dir()
            named["model"] = self.model if is_path else None
        found = {
            key: str(beside(config_path, path).absolute()) for key, path in named.items() if path
        }
        return self.model_copy(update=found)


@dataclass(frozen=True, eq=False)
class Question:
    id: int
    time_s: float
    purpose: str  # a word or two, for the log
    text: str
    pictures: tuple[Image, ...] = field(repr=False)  # RGB. The model gets them before the text.
    read: Callable[[str], object]  # raises ValueError for nonsense. Another thread may run it.
    max_tokens: int  # that the answer itself needs


@dataclass(frozen=True)
class Answer:
    id: int  # its question's
    outcome: Outcome
    value: object = None  # what `read` made of the reply
    is_cached: bool = False
    trouble: str | None = None  # if it was not answered


@dataclass(frozen=True)
class Tally:
    """Each question that is asked ends as answered, late, failed or nonsense."""

    asked: int = 0
    answered: int = 0
    cached: int = 0  # of the answered
    late: int = 0
    failed: int = 0
    nonsense: int = 0
    decisions: int = 0  # that were the model's to make
    fell_back: int = 0  # of those, the ones that were made without it
    over_budget: int = 0  # of those, the ones for which no questions were left
    trouble: str | None = None  # the first

    def __add__(self, other: "Tally") -> "Tally":
        counts = (each.name for each in fields(self) if each.name != "trouble")
        sums = {name: getattr(self, name) + getattr(other, name) for name in counts}
        return Tally(**sums, trouble=self.trouble or other.trouble)

    @property
    def warning(self) -> str:
        return f"{self.trouble} Robots go on without its answers."

    @property
    def fallbacks(self) -> str:
        return f"{self.fell_back} of {self.decisions} decisions fell back to frontier search"

    @property
    def summary(self) -> str:
        fallbacks = f"{self.fallbacks} ({self.over_budget} over budget). " if self.decisions else ""
        return (
            f"{fallbacks}Questions: {self.asked} asked, "
            f"{self.answered} answered ({self.cached} from the cache), {self.late} late, "
            f"{self.failed} failed, {self.nonsense} nonsense."
        )
