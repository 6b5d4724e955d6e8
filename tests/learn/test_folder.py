"""The folder of a training."""

import logging

import pytest

from covey.bench.search import folder as benchmarks
from covey.core.errors import InputError
from covey.learn.folder import opened

OPENERS = {
    "covey bench": lambda path: benchmarks.opened(path, {"--seed": 0}),
    "covey learn higa": lambda path: opened(path, "higa", {"--seed": 0}),
    "covey learn arena": lambda path: opened(path, "arena", {"--seed": 0}),
}


@pytest.mark.parametrize("owner", OPENERS)
def test_no_command_takes_over_anothers_folder(owner, tmp_path):
    with OPENERS[owner](tmp_path):
        settings = (tmp_path / "settings.json").read_text()
    for other in OPENERS.keys() - {owner}:
        with pytest.raises(InputError, match=f"a folder of `{owner}`"), OPENERS[other](tmp_path):
            pass
    assert (tmp_path / "settings.json").read_text() == settings


def test_it_says_how_to_resume_and_that_it_does(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "covey")
    with opened(None, "higa", {}) as folder:
        (folder / "samples.npz").touch()
    with opened(folder, "higa", {}):
        pass
    assert caplog.messages == [
        f"Training in {folder}. To resume after Ctrl-C, add --out {folder}.",
        f"Going on with the training in {folder}. To resume after Ctrl-C, give the same command.",
    ]
