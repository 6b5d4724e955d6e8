"""What the LLM is told of the image API. It is not shown the picture."""

from covey.language.programs.prompt import block, conversation
from covey.models.chat import Message

REFERENCE = '''\
class ImagePatch:
    """A part of the image, which shows 270 degrees: the robot's left, front and right.
    Pixels count from the whole image's lower left corner: x to the right, and y upward.
    It has left, lower, right, upper, width, height, horizontal_center and vertical_center."""

    def __init__(self, image, left=None, lower=None, right=None, upper=None): ...

    def find(self, object_name) -> list:
        """A patch for each such thing whose centre is in this one. The surest comes first."""

    def exists(self, object_name) -> bool: ...

    def verify_property(self, object_name, property) -> bool:
        """Whether the thing has a look, such as "red" or "wooden"."""

    def best_text_match(self, option_list, prefix=None) -> str: ...

    def simple_query(self, question="What is this?") -> str:
        """Also "What colour is this?", "Is there a NOUN?" and "How many NOUNS?". No others."""

    def compute_depth(self) -> float:
        """Metres from the robot. It is inf beyond the range of the depth sensor."""

    def crop(self, left, lower, right, upper): ...

    def overlaps_with(self, left, lower, right, upper) -> bool: ...

def best_image_match(list_patches, content, return_index=False):
    """The patch that best fits a list of texts, or None if there are no patches."""

def distance(patch_a, patch_b) -> float:
    """Pixels between their edges. If they overlap, minus their intersection over union."""

def bool_to_yesno(bool_answer) -> str: ...

def coerce_to_numeric(string) -> float: ...

def navigate_to_object(x, y) -> dict:
    """The result for a pixel, with the box of the smallest thing that was found there."""
'''

EXAMPLES = {
    "go to the second red bin from the left": """\
def execute_command(image):
    bins = [one for one in ImagePatch(image).find("bin") if one.verify_property("bin", "red")]
    if len(bins) < 2:
        return {"function": "None", "error": "there are fewer than two red bins"}
    one = sorted(bins, key=lambda one: one.horizontal_center)[1]
    return {
        "function": "navigate_to_object",
        "inputs": (one.horizontal_center, one.vertical_center),
        "box": [one.left, one.lower, one.right, one.upper],
    }""",
    "I need to wash my hands": """\
def execute_command(image):
    sinks = ImagePatch(image).find("sink")
    if not sinks:
        return {"function": "None", "error": "there is no sink"}
    nearest = min(sinks, key=lambda one: one.compute_depth())
    return navigate_to_object(nearest.horizontal_center, nearest.vertical_center)""",
    "sing me a song": """\
def execute_command(image):
    return {"function": "None", "error": "it does not ask to go anywhere"}""",
}

_TASK = """\
You turn a sentence into a short Python program that picks the thing that a robot is to drive to.
Reply with one code block that defines execute_command(image), and returns as the examples do.
The robot cannot ask an LLM, so for a need, name the kinds of thing that would meet it.
You may import math, and nothing else. These are already defined:"""


def opening(sentence: str) -> list[Message]:
    return conversation(f"{_TASK}\n\n{block(REFERENCE)}", EXAMPLES, sentence)
