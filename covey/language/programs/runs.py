"""One run of a program, as a job. A mind asks for it, and its shell runs it on another thread."""

import logging
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from covey.language.programs.sandbox import ProgramError

_log = logging.getLogger(__name__)

_Answer_co = TypeVar("_Answer_co", covariant=True)


class _Api(Protocol[_Answer_co]):
    def answer(self, source: str) -> _Answer_co: ...


@dataclass(frozen=True, eq=False)
class Run(Generic[_Answer_co]):
    """`api` is this run's own. The mind leaves it alone until the run is over."""

    source: str
    api: _Api[_Answer_co]

    def run(self) -> "Ran[_Answer_co]":
        try:
            return Ran(self, self.api.answer(self.source))
        except ProgramError as error:
            return Ran(self, error)
        except Exception as error:  # whatever a program does, the robot goes on
            _log.exception("The sandbox failed.")
            return Ran(self, ProgramError(f"The sandbox failed on it ({type(error).__name__})."))


@dataclass(frozen=True, eq=False)
class Ran(Generic[_Answer_co]):
    run: Run[_Answer_co]
    outcome: _Answer_co | ProgramError
