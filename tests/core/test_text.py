import pytest

from covey.core.text import file_stem, shown


def test_what_could_drive_a_terminal_is_shown_as_its_escape():
    assert shown("a\x1b[2J\x9b\r\n\u202e\udce9") == r"a\x1b[2J\x9b\r\n\u202e\udce9"


@pytest.mark.parametrize("text", ["café [b]", "冷蔵庫", "می\u200cروم", r"C:\mug"])
def test_all_else_is_shown_as_it_is(text):
    assert shown(text) == text


@pytest.mark.parametrize(
    ("text", "stem"), [("r0", "r0"), ("../../a b", "a_b"), ("..", "_"), ("-rf *", "rf")]
)
def test_a_file_stem_stays_in_its_folder(text, stem):
    assert file_stem(text) == stem
