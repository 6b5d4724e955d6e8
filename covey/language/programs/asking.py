"""Answers a sentence with an LLM's program, and with the built-in parser when that fails."""

import textwrap
from dataclasses import replace
from typing import Any

from covey.core.geometry import Point3
from covey.core.text import tidied
from covey.language.asking import Answer, Asker, Program
from covey.language.programs import prompt
from covey.language.programs.objects import Declined, Objects, Spot
from covey.language.programs.sandbox import Limits, ProgramError, run
from covey.language.programs.source import docstring
from covey.language.setting import Setting
from covey.models.chat import Chat, ChatError, fenced

_TRIES = 2
_FARTHEST_M = 1e4
_MAX_LINE_CHARS = 300


class ProgramAsker(Asker):
    def __init__(self, setting: Setting, chat: Chat, limits: Limits | None = None) -> None:
        super().__init__(setting)
        self._setting, self._chat, self._limits = setting, chat, limits or Limits()

    def ask(self, sentence: str) -> Answer:
        """A program that declines, or finds nothing, has answered. The parser is not asked then."""
        if not sentence.strip():
            return self._parsed(sentence, (), "There are no words to send to the LLM.")
        messages = prompt.opening(sentence, self._setting)
        failed: list[Program] = []
        for _ in range(_TRIES):
            try:
                source = textwrap.dedent(fenced(self._chat.reply(messages)))
            except ChatError as error:
                return self._parsed(sentence, tuple(failed), str(error))
            try:
                answer = self._answer_of(source)
            except ProgramError as error:
                failed.append(Program(source[: self._limits.program_chars], str(error)))
                messages += prompt.correction(failed[-1].source, str(error))
            else:
                return replace(answer, programs=(*failed, Program(source)))
        return self._parsed(sentence, tuple(failed), "Both of the LLM's programs failed.")

    def _parsed(self, sentence: str, programs: tuple[Program, ...], why: str) -> Answer:
        return replace(super().ask(sentence), programs=programs, fallback=why)

    def _answer_of(self, source: str) -> Answer:
        objects = Objects(self._setting)
        result = run(source, "answer()", objects.api, self._limits)
        understood = _line(f"program: {docstring(source, 'answer') or 'not described'}")
        match result:
            case Declined(reason):
                return Answer(understood, reason=_line(reason) or "the program declined")
            case Spot(x, y, z, belief):
                return Answer(understood, point=(x, y, z), belief=belief)
            case (x, y, z) if _are_numbers(x, y, z) and not hasattr(result, "yaw"):  # not `robot`
                return Answer(understood, point=self._point(x, y, z))
        try:
            rows = objects.rows(result)
        except TypeError:
            raise ProgramError(
                "answer() must return an object, a list of objects, a place, an (x, y, z) tuple or "
                f"decline(reason), not {type(result).__name__}."
            ) from None
        if not rows:
            return Answer(understood, reason="no known object fits")
        item = self._setting.items[rows[0]]
        return Answer(understood, item.id, item.box.center)

    def _point(self, x: Any, y: Any, z: Any) -> Point3:
        origin = (*self._setting.robot.xy, 0.0)
        pairs = zip((x, y, z), origin, strict=True)
        if not all(start - _FARTHEST_M < value < start + _FARTHEST_M for value, start in pairs):
            raise ProgramError("Its point is not within 10 km of the robot.")
        return float(x), float(y), float(z)


def _line(text: str) -> str:
    return tidied(text[:_MAX_LINE_CHARS])


def _are_numbers(*values: object) -> bool:
    return all(type(value) in (int, float) for value in values)
