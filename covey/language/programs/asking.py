"""Answers a sentence with an LLM's program, and with the built-in parser when that fails."""

import textwrap
from dataclasses import replace

from covey.core.text import tidied
from covey.language.asking import Answer, Asker, Program
from covey.language.programs import prompt
from covey.language.programs.objects import Declined, Objects, Spot
from covey.language.programs.sandbox import Limits, ProgramError
from covey.language.programs.source import docstring
from covey.language.setting import Setting
from covey.models.chat import Chat, ChatError, fenced

_TRIES = 2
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
        result = Objects(self._setting).answer(source, self._limits)
        understood = _line(f"program: {docstring(source, 'answer') or 'not described'}")
        match result:
            case Declined(reason):
                return Answer(understood, reason=_line(reason) or "the program declined")
            case Spot(x, y, z, belief):
                return Answer(understood, point=(x, y, z), belief=belief)
            case [row, *_]:
                item = self._setting.items[row]
                return Answer(understood, item.id, item.box.center)
        return Answer(understood, reason="no known object fits")


def _line(text: str) -> str:
    return tidied(text[:_MAX_LINE_CHARS])
