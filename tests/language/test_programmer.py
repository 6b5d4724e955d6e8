"""The operator's side of programs for robots, with scripted replies."""

import pytest

from covey.language.programs import prompt
from covey.language.programs.images import prompt as image_prompt
from covey.language.programs.programmer import Programmer
from covey.language.understanding import RefusedError, understand
from covey.models.chat import Chat
from tests.chat_server import raw, scripted_llm

SENTENCE = "go to the sofa"
RIGHT = "def answer():\n    return max(find('sofa'), key=distance)"  # it raises with no sofa
WRONG = "def answer():\n    return seek('sofa')"


class Operator:
    def __init__(self, llm, api="objects"):
        self.told = []
        self.programmer = Programmer(Chat(llm.url, retries=0), api, self.told.append)


def test_the_program_is_shown_and_crosses_beside_the_readings():
    with scripted_llm(f"Here:\n```python\n{RIGHT}\n```") as llm:
        operator = Operator(llm)
        command = operator.programmer.command(SENTENCE, "r1")
    assert (command.script.source, command.robot) == (RIGHT, "r1")
    assert command.readings == understand(SENTENCE).readings
    assert operator.told == ["The LLM wrote:", *(f"  | {line}" for line in RIGHT.split("\n"))]


def test_an_error_goes_back_once_wherever_it_shows():
    with scripted_llm(WRONG, RIGHT) as llm:
        programmer = Operator(llm).programmer
        script = programmer.command(SENTENCE).script
        assert programmer.corrected(SENTENCE, script, "It failed on a robot.") is None
    assert script.source == RIGHT
    assert len(llm.requests) == 2
    assert "NameError" in llm.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("replies", [(WRONG, WRONG), (raw(500, b""),), (WRONG, raw(500, b""))])
def test_the_parser_takes_over(replies):
    with scripted_llm(*replies * 2) as llm:
        operator = Operator(llm)
        assert operator.programmer.command(SENTENCE) == understand(SENTENCE)
        assert operator.told[-1] == "The built-in parser takes over."
        with pytest.raises(RefusedError):
            operator.programmer.command("sing me a song")


@pytest.mark.parametrize(("api", "examples"), [("objects", prompt), ("image", image_prompt)])
def test_the_prompts_examples_pass_but_for_the_one_that_declines(api, examples):
    *sound, (song, declining) = examples.EXAMPLES.items()
    with scripted_llm(*(source for _, source in sound), declining) as llm:
        programmer = Operator(llm, api).programmer
        for _, source in sound:
            assert programmer.command(SENTENCE).script.source == source
        with pytest.raises(RefusedError, match="declines it: it does not ask to go anywhere"):
            programmer.command(song)
