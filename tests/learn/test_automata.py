import re
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch

from covey.core.errors import InputError
from covey.language.learned.missions import MISSIONS, events_of
from covey.language.learned.refusals import REASONS
from covey.language.learned.tracker import WEIGHTS_FILE, WORD_WIDTH, Tracker
from covey.learn.automata import muon, networks
from covey.learn.automata.fitting import fit
from covey.learn.automata.own import read_own
from covey.learn.automata.paraphrases import Paraphraser
from covey.learn.automata.rewording import reworded
from covey.learn.automata.tracking import train_gru
from covey.models.chat import Chat, ChatError
from covey.models.gru import Gru, Reader
from tests.chat_server import raw, scripted_llm

EXAMPLES = sorted((Path(__file__).parents[2] / "examples" / "missions").glob("*.toml"))
ARENA = tuple(MISSIONS.values())


@pytest.fixture(autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def unprefixed(arrays):
    return {name.partition(".")[2]: array.astype(np.float32) for name, array in arrays.items()}


def test_the_templates_word_every_mission_and_refusal():
    own = read_own(EXAMPLES)
    drawn, again = (list(islice(Paraphraser(own, ["zebra"], 0).drawn({}), 3000)) for _ in range(2))
    assert drawn == again
    assert {label for label, _ in drawn} == {*MISSIONS, *REASONS, "errand", "own-flags"}
    assert [sentence for _, sentence in drawn if re.search(r"[][{}|<]", sentence)] == []
    assert len(set(drawn)) > 2800


def test_two_files_that_no_sentence_could_tell_apart_are_refused(tmp_path):
    (twin := tmp_path / "twin.toml").write_text(EXAMPLES[0].read_text())
    with pytest.raises(InputError, match="same words as 'errand'"):
        read_own([EXAMPLES[0], twin])


def test_an_llms_paraphrases_are_sifted_kept_and_drawn(tmp_path):
    missions, path = [MISSIONS["flags-red"], MISSIONS["rooms"]], tmp_path / "llm.json"
    replies = (
        "Sure!\n1. Nab the red flag\n2. Nab the blue flag",
        raw(400, b"no"),
        "- Open all doors",
    )
    with scripted_llm(*replies) as server:
        with pytest.raises(ChatError):
            reworded(Chat(server.url), missions, path)
        given = reworded(Chat(server.url), missions, path)
    assert given == {"flags-red": ["Nab the red flag"], "rooms": ["Open all doors"]}
    assert len(server.requests) == 3
    drawn = islice(Paraphraser([], ["zebra"], 0).drawn(given), 2000)
    assert {label for label, sentence in drawn if "Open all doors" in sentence} == {"rooms"}


def test_an_llm_that_lists_nothing_is_reported(tmp_path):
    with scripted_llm("I cannot.") as server, pytest.raises(ChatError, match="no list"):
        reworded(Chat(server.url), ARENA[:1], tmp_path / "llm.json")


def test_an_interrupted_fit_goes_on_to_the_same_weights(tmp_path):
    def fitted(name, stop=2.0):
        torch.manual_seed(0)
        network, steps = torch.nn.Linear(2, 3), []

        def loss(rng, progress):
            if progress > stop:
                raise KeyboardInterrupt
            steps.append(progress)
            return (network(torch.rand(4, 2)) - rng.random()).square().mean()

        fit(network, loss, 300, 0.01, 0, tmp_path / name, by_muon=[network.weight])
        return network.weight.tolist(), len(steps)

    with pytest.raises(KeyboardInterrupt):
        fitted("resumed.pt", stop=0.9)
    assert fitted("resumed.pt") == (fitted("whole.pt")[0], 50)
    (tmp_path / "damaged.pt").write_text("half a file")
    with pytest.raises(InputError, match="damaged"):
        fitted("damaged.pt")


@pytest.mark.parametrize("shape", [(8, 32), (32, 8)])
def test_muon_steps_alike_in_strong_and_weak_directions(shape):
    torch.manual_seed(0)
    matrix = torch.zeros(shape, requires_grad=True)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    matrix.grad = left * torch.logspace(0, -1.5, 8) @ right
    optimiser = muon.Muon([matrix])
    optimiser.param_groups[0]["lr"] = 1.0
    optimiser.step()
    descents = -(left.T @ matrix @ right.T).diagonal()
    assert 0 < descents.max() < 2 * descents.min()


def test_the_gru_learns_a_users_automaton(tmp_path):
    missions = [each.mission for each in read_own(EXAMPLES)]
    gru = Gru(unprefixed(train_gru(missions, 150, 0, tmp_path / "gru.pt")))
    events = events_of(missions)
    embedding = gru.embedding(np.array([0, 1], np.float32))
    hidden, names = gru.start(embedding), []
    for event in ["done:blue", "done:red", "done:blue", "bell", "reset"]:
        hidden = gru.step(embedding, hidden, np.array([event == e for e in events], np.float32))
        names.append(missions[1].table.states[gru.state_scores(hidden).argmax()].name)
    assert names == ["fetch-red", "fetch-blue", "at-switch", "at-switch", "fetch-red"]


def test_the_reader_gives_in_numpy_what_it_gave_in_torch(monkeypatch):
    monkeypatch.setattr(networks, "_TINGE", 0)
    monkeypatch.setattr(networks, "_DROPOUT", 0)
    monkeypatch.setattr(muon, "_HAS_BFLOAT16", False)
    torch.manual_seed(0)
    vocabulary, words, mentions = torch.rand(9, WORD_WIDTH), [4, 2, 7, 2], [0, 1, 2, 1]
    reader = networks.Reader(ARENA, vocabulary)
    expected = reader(torch.tensor([words]), torch.tensor([mentions]))[0].detach().numpy()
    scores = Reader(unprefixed(reader.exported())).scores(vocabulary[words].numpy(), mentions)
    assert scores == pytest.approx(expected, abs=0.001)
    labels = [*MISSIONS, *REASONS]
    assert scores[labels.index("flags-red-blue")] < scores[labels.index("flags-red-green")] - 20


@pytest.mark.models
def test_the_command_trains_resumes_and_keeps_to_its_settings(tmp_path):
    def learn(*more):
        sizes = "--sentences", 100, "--steps", 3, "--gru-steps", 3
        words = "learn", "automata", *sizes, "--mission", EXAMPLES[0], "--out", tmp_path / "run"
        command = [sys.executable, "-m", "covey", *map(str, (*words, *more))]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    first, weights = learn(), tmp_path / "run" / WEIGHTS_FILE
    assert first.returncode == 0, first.stderr
    assert "step 3 of 3" in first.stderr
    assert set(Tracker.load(weights).missions) == {*MISSIONS, "errand"}

    written = weights.read_bytes()
    for path in (weights, weights.with_name("reader.pt")):
        path.unlink()
    assert "The gru" not in learn().stderr
    assert weights.read_bytes() == written
    assert "--seed was 0 and is now 1" in learn("--seed", 1).stderr
