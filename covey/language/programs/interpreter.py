"""The sandbox's workings: a `pydantic-monty` process, and the host that answers its calls."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pydantic_monty as monty

from covey.language.programs.sandbox import Api, Limits, ProgramError
from covey.language.programs.source import PRELUDES, adapted

_MAX_ERROR_CHARS = 300
_MAX_NESTING = 8
_GRACE_S = 5.0  # for the worker to start, and to stop of its own accord before it is killed


def interpret(program: str, result: str, api: Api, limits: Limits) -> object:
    if len(program) > limits.program_chars:
        raise ProgramError(f"It is over {limits.program_chars} characters long.")
    try:
        source = f"{adapted(program)}\n{result}"
    except SyntaxError as error:
        raise ProgramError(_with_line(f"SyntaxError: {error.msg}", error.text)) from None
    try:
        with _worker(limits) as pool, _session(pool, limits) as session:
            for prelude in PRELUDES:
                session.feed_run(prelude)
            return _Host(api, limits).serve(session, source)
    except monty.MontyError as error:
        raise ProgramError(_explained(error, source, limits)) from None
    except OSError as error:
        raise ProgramError(f"The sandbox did not start: {error}") from None


def _worker(limits: Limits) -> monty.Monty:
    return monty.Monty(max_processes=1, request_timeout=limits.own_time_s + _GRACE_S)


def _session(pool: monty.Monty, limits: Limits) -> monty.MontySession:
    return pool.checkout(
        limits={
            "max_feed_duration_secs": limits.own_time_s,
            "max_memory": limits.memory_bytes,
            "max_recursion_depth": limits.recursion_depth,
            "max_suspensions": limits.calls,
        },
        os_policy={"sleep": "zero", "random_start": {"seed": 0}},
    )


class _Host:
    """Answers the program's calls. It checks between them, where no `except` can catch it."""

    def __init__(self, api: Api, limits: Limits) -> None:
        self._api, self._limits = api, limits
        self._deadline = time.monotonic() + limits.total_time_s
        self._wrappers: dict[int, monty.ClassInstance] = {}

    def serve(self, session: monty.MontySession, source: str) -> object:
        names = {name: self._exposed(value) for name, value in self._api.names.items()}
        step = session.feed_start(source, external_lookup=names, print_callback=lambda *_: None)
        while True:
            if time.monotonic() > self._deadline:
                raise ProgramError(f"It was stopped after {self._limits.total_time_s:g} s.")
            match step:
                case monty.MontyComplete():
                    self._check_size(output := step.output)
                    return output
                case monty.FunctionSnapshot(is_os_function=True):
                    raise ProgramError(
                        f"It was stopped at {step.function_name}: there are no files, network or "
                        "environment here."
                    )
                case monty.FunctionSnapshot():
                    self._check_size((step.args, step.kwargs))
                case monty.FutureSnapshot():
                    raise ProgramError("It waits for something that never comes.")
            step = step.resume_auto()

    def _exposed(self, value: Any) -> object:
        if type(value) in self._api.classes:
            return self._wrapper(value)
        if type(value) in (list, tuple):
            return type(value)(map(self._exposed, value))
        if type(value) is dict:
            return {key: self._exposed(each) for key, each in value.items()}
        if callable(value):
            return lambda *args, **kwargs: self._exposed(value(*args, **kwargs))
        return value

    def _wrapper(self, value: object) -> monty.ClassInstance:
        """One for each instance, so that `==` and `in` hold in the program."""
        if id(value) not in self._wrappers:
            names = self._api.classes[type(value)]
            methods = [name for name in names if callable(getattr(type(value), name, None))]
            attributes = [name for name in names if name not in methods]
            self._wrappers[id(value)] = _Instance(
                value, self._exposed, eager_attrs=attributes, allowed_methods=methods
            )
        return self._wrappers[id(value)]

    def _check_size(self, value: object) -> None:
        """A list that holds one thing many times is small in the sandbox, and vast to walk here."""
        left, pending = self._limits.value_size, [(value, 0)]
        while pending:
            each, depth = pending.pop()
            parts = self._parts(each)
            left -= len(each) if isinstance(each, str | bytes) else len(parts)
            left -= each.bit_length() // 64 if isinstance(each, int) else 0
            if left < 0 or depth > _MAX_NESTING:
                raise ProgramError("It handed over a value that is too large or too deeply nested.")
            pending += [(part, depth + 1) for part in parts]

    def _parts(self, value: object) -> list[object]:
        if isinstance(value, dict):
            return [*value, *value.values()]
        if isinstance(value, list | tuple | set | frozenset):
            return list(value)
        if isinstance(value, int | float | str | bytes | None) or type(value) in self._api.classes:
            return []
        raise ProgramError("It handed over a value that is neither plain data nor from the API.")


@dataclass
class _Instance(monty.ClassInstance):
    expose: Callable[[object], object]

    def convert_value(self, /, name: str, value: Any) -> Any:
        return self.expose(value)


def _explained(error: monty.MontyError, source: str, limits: Limits) -> str:
    said = re.sub(r"'covey(\.\w+)*\.", "'", str(error))  # the API's types, by their own names
    is_killed = isinstance(error, monty.MontyCrashedError) and error.timed_out
    if is_killed or said.startswith("TimeoutError"):
        return f"It was stopped after computing for {limits.own_time_s:g} s."
    if said.startswith("MemoryError"):
        return f"It was stopped for taking over {limits.memory_bytes / 2**20:g} MiB."
    if said.startswith("RuntimeError: suspension limit"):
        return f"It was stopped after {limits.calls} calls."
    frames = error.traceback() if isinstance(error, monty.MontyRuntimeError) else []
    lines = [(frame.source_line or "").strip() for frame in frames]
    own_lines = [line for line in lines if line and line in source]  # not the preludes'
    return _with_line(said, own_lines[-1] if own_lines else None)


def _with_line(error: str, line: str | None) -> str:
    where = f", in `{line.strip()[:_MAX_ERROR_CHARS]}`" if line else ""
    return f"{error[:_MAX_ERROR_CHARS].rstrip('.')}{where}."
