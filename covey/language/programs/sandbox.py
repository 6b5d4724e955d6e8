"""Runs an untrusted program against a host API, in a `pydantic-monty` process of its own.

The program has no files, network or environment. It sees only what the `Api` names.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from covey.core.errors import CoveyError

_TOO_FEW = re.compile(
    r"IndexError|StopIteration|ZeroDivisionError|ValueError: .*(empty|not enough)|.*'NoneType'"
)


class ProgramError(CoveyError):
    """The program failed or was stopped. The message is meant for its writer too."""

    @property
    def may_pass(self) -> bool:
        """Whether it is of a sort that comes of having found too little, as `max([])` does."""
        return bool(_TOO_FEW.match(str(self)))


@dataclass(frozen=True)
class Limits:
    own_time_s: float = 1.0  # in the program's own code
    total_time_s: float = 5.0  # with the host's calls, and checked around each of them
    memory_bytes: int = 32 * 2**20
    calls: int = 20_000  # to the host
    recursion_depth: int = 64
    program_chars: int = 8_000
    value_size: int = 1_000_000  # elements and characters in a call's arguments, or in the result


@dataclass(frozen=True)
class Api:
    """`names` are functions and values. Plain data and named tuples cross as copies.

    Of an instance of one of `classes`, the program gets just the attributes and methods that are
    listed there, and the host gets the same instance back. No other object crosses.
    """

    names: Mapping[str, object]
    classes: Mapping[type, tuple[str, ...]] = field(default_factory=dict)


def run(program: str, result: str, api: Api, limits: Limits | None = None) -> object:
    """The value that the expression `result` has once `program` has run."""
    from covey.language.programs.interpreter import interpret  # here, since few robots run any

    return interpret(program, result, api, limits or Limits())
