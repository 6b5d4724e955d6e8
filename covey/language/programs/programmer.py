"""At the operator's side, has an LLM write the program that robots are to run."""

import logging
import textwrap
from collections.abc import Callable
from typing import Literal, get_args

from covey.core.errors import InputError, suggest
from covey.core.geometry import IDENTITY
from covey.core.text import quoted, shown, tidied
from covey.language.command import MAX_PROGRAM_CHARS, Command, Script
from covey.language.programs import prompt
from covey.language.programs.images import prompt as image_prompt
from covey.language.programs.images.patches import Patches
from covey.language.programs.images.sight import Sight
from covey.language.programs.objects import Declined, Objects
from covey.language.programs.sandbox import ProgramError
from covey.language.setting import Setting
from covey.language.understanding import RefusedError, understand
from covey.models.chat import Chat, ChatError, Message, fenced

ApiName = Literal["objects", "image"]

_log = logging.getLogger(__name__)
_MAX_REASON_CHARS = 300


class Programmer:
    """`tell` is given each line for the operator: the programs, their errors, and fall-backs."""

    def __init__(
        self, chat: Chat, api: ApiName = "objects", tell: Callable[[str], None] = _log.info
    ) -> None:
        if api not in get_args(ApiName):
            raise InputError(f"There is no API {api!r}. {suggest(api, get_args(ApiName))}")
        self.chat, self._api, self._tell = chat, api, tell
        self._second_tries: set[Script] = set()

    def command(self, text: str, robot: str | None = None) -> Command:
        """As `understand`, with the program if there is one. It blocks while the LLM writes."""
        script = self._written(text)
        try:
            readings = understand(text, robot).readings
        except RefusedError:
            if script is None:
                raise
            readings = ()
        if script is None:
            self.tell("The built-in parser takes over.")
        return Command(readings=readings, robot=robot, script=script)

    def corrected(self, text: str, script: Script, error: str) -> Script | None:
        """For an error that showed on a robot. None if the LLM has had its turn, or fails again."""
        if script in self._second_tries:
            return None
        try:
            return self._second_try(text, script.source, error)
        except (ChatError, RefusedError) as failure:
            self.tell(str(failure))
            return None

    def tell(self, *lines: str) -> None:
        for line in lines:
            self._tell(shown(line))

    def _written(self, text: str) -> Script | None:
        try:
            source = self._ask(self._opening(text))
            if error := self._error_in(source, text):
                return self._second_try(text, source, error)
        except ChatError as failure:
            self.tell(str(failure))
            return None
        script = Script(api=self._api, source=source)
        self._second_tries.discard(script)
        return script

    def _second_try(self, text: str, failed: str, error: str) -> Script | None:
        self.tell("The error goes back to the LLM.")
        again = prompt.correction(failed[:MAX_PROGRAM_CHARS], error)
        source = self._ask(self._opening(text) + again)
        if self._error_in(source, text):
            return None
        self._second_tries.add(script := Script(api=self._api, source=source))
        return script

    def _opening(self, text: str) -> list[Message]:
        return image_prompt.opening(text) if self._api == "image" else prompt.opening(text)

    def _ask(self, messages: list[Message]) -> str:
        source = textwrap.dedent(fenced(self.chat.reply(messages)))
        self.tell("The LLM wrote:", *quoted(source[:MAX_PROGRAM_CHARS]))
        return source

    def _error_in(self, source: str, text: str) -> str | None:
        """Try it with nothing to find. One that declines without looking refuses the sentence."""
        objects, patches = Objects(Setting(IDENTITY, ())), Patches(Sight.blank())
        try:
            answer = patches.answer(source) if self._api == "image" else objects.answer(source)
        except ProgramError as error:
            if error.may_pass and (objects.names_asked or patches.has_looked):
                return None
            self.tell(f"That failed. {error}")
            return str(error)
        if isinstance(answer, Declined) and not (objects.names_asked or patches.has_looked):
            reason = tidied(answer.reason[:_MAX_REASON_CHARS]).rstrip(".") or "no reason given"
            raise RefusedError(text, f"The LLM's program declines it: {reason}.")
        return None
