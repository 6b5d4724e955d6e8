"""The networks of `covey.models.gru`, in the form in which they are trained."""

from collections.abc import Sequence
from itertools import combinations, product

import torch
from torch import Tensor, nn
from torch.nn import functional

from covey.bench.automata.walks import Automata
from covey.core.arrays import Floats
from covey.language.learned.mentions import NUMBERS
from covey.language.learned.missions import COLOURS, FLAGS, Mission
from covey.language.learned.refusals import REASONS
from covey.language.learned.tracker import WORD_WIDTH
from covey.learn.automata.muon import in_fast_floats
from covey.models.gru import READER_LAYERS, UNNAMED_SCORE

_EMBEDDING_WIDTH = 32
_GRU_WIDTH = 96
_RETENTION = 2.0  # added to the update gates, so that a new GRU keeps its state
_EVENT_GAIN = 4.0  # one bit must outweigh the rest
_READER_WIDTH = 96
_ATTENTION_HEADS = 4
_DROPOUT = 0.1
_TINGE = 0.3
_WORD_LENGTH = 10.0  # of a centred vector, so that `narrow` learns at the pace of the rest


def traits_of(missions: Sequence[Mission]) -> Tensor:
    """A row of bits for each: which event comes when, which before which, and its own name.

    What is learned of one mission then carries over to those that are like it.
    """
    rows = [
        [mission.name, *enumerate(run := mission.shortest_run), *run, *combinations(run, 2)]
        for mission in missions
    ]
    columns = dict.fromkeys(trait for row in rows for trait in row)
    bits = torch.tensor([[float(trait in row) for trait in columns] for row in rows])
    return functional.normalize(bits) * 3


def pending_in(missions: Sequence[Mission]) -> Tensor:
    """Bits for each mission and state: the events to come, and which of them waits for which.

    A GRU that holds these can tell with one gate whether an event is due.
    """
    pending = {
        (index, place): _pending(mission, state.name)
        for index, mission in enumerate(missions)
        for place, state in enumerate(mission.table.states)
    }
    columns = list(dict.fromkeys(trait for traits in pending.values() for trait in traits))
    bits = torch.zeros(len(missions), max(place for _, place in pending) + 1, len(columns))
    for row, traits in pending.items():
        bits[row][[columns.index(trait) for trait in traits]] = 1
    return bits


def _pending(mission: Mission, state: str) -> list[object]:
    past = mission.routes.get(state, ())
    to_come = [event for event in mission.shortest_run if event not in past]
    return [*to_come, *combinations(to_come, 2)]


class Gru(nn.Module):
    def __init__(self, missions: Sequence[Mission]) -> None:
        super().__init__()
        _, states, events = Automata(missions).after.shape
        self._traits = traits_of(missions)
        self.vectors = nn.Parameter(torch.randn(self._traits.shape[1], _EMBEDDING_WIDTH) / 4)
        self.start = nn.Linear(_EMBEDDING_WIDTH, _GRU_WIDTH)
        self.cell = nn.GRU(_EMBEDDING_WIDTH + events, _GRU_WIDTH, batch_first=True)
        self.cell.get_parameter("bias_hh_l0").data[_GRU_WIDTH : 2 * _GRU_WIDTH] += _RETENTION
        nn.init.normal_(self.cell.get_parameter("weight_ih_l0")[:, _EMBEDDING_WIDTH:], std=0.25)
        self._bits = _EVENT_GAIN * torch.eye(events)
        self.mission = nn.Linear(_GRU_WIDTH, len(missions))
        self.state = nn.Linear(_GRU_WIDTH, states)
        self.awaited = nn.Linear(_GRU_WIDTH, events)
        self.pending = nn.Linear(_GRU_WIDTH, pending_in(missions).shape[2])  # for training only

    def forward(self, shares: Tensor, events: Tensor) -> Tensor:
        """Hidden states (walks, length + 1, width)."""
        embedding = shares @ self._traits @ self.vectors
        start = torch.tanh(self.start(embedding))
        repeated = embedding[:, None].expand(-1, events.shape[1], -1)
        states, _ = self.cell(torch.cat([repeated, self._bits[events]], 2), start[None])
        return torch.cat([start[:, None], states], 1)

    def exported(self) -> dict[str, Floats]:
        arrays = {name.removesuffix("_l0"): a.clone() for name, a in self.state_dict().items()}
        arrays["missions"] = self._traits @ arrays.pop("vectors")
        del arrays["pending.weight"], arrays["pending.bias"]
        arrays["cell.weight_ih"][:, _EMBEDDING_WIDTH:] *= _EVENT_GAIN
        return {f"gru.{name}": array.half().numpy() for name, array in arrays.items()}


def _claims_of(missions: Sequence[Mission]) -> Tensor:
    """Bits for each: the flags that it wants, those that it does not, and which precedes which."""
    pairs = list(product(COLOURS, COLOURS))
    bits = torch.zeros(len(missions), 2 * len(COLOURS) + len(pairs))
    for row, mission in enumerate(missions):
        if mission.task == FLAGS:
            run = mission.shortest_run
            wanted = [colour in run for colour in COLOURS]
            precedes = [pair in combinations(run, 2) for pair in pairs]
            bits[row] = torch.tensor([*wanted, *(not each for each in wanted), *precedes])
    return bits


class Reader(nn.Module):
    def __init__(self, missions: Sequence[Mission], vocabulary: Tensor) -> None:
        super().__init__()
        kinds = [*(mission.task for mission in missions), *REASONS]
        self._kinds = torch.tensor([[*dict.fromkeys(kinds)].index(kind) for kind in kinds])
        self._claims = functional.pad(_claims_of(missions), (0, 0, 0, len(REASONS)))
        self._centre = vocabulary.mean(0)
        self._spread = (vocabulary - self._centre).norm(dim=1).mean() / _WORD_LENGTH
        self._vectors = (vocabulary - self._centre) / self._spread
        width = _READER_WIDTH
        self.narrow = nn.Linear(WORD_WIDTH, width)
        self.mention = nn.Embedding(NUMBERS, width)
        self.mention.weight.data[0] = 0
        self.lstm = nn.LSTM(width, width, READER_LAYERS, batch_first=True, bidirectional=True)
        self.attention = nn.Linear(2 * width, _ATTENTION_HEADS)
        self.meaning = nn.Linear(2 * width * _ATTENTION_HEADS, len(set(kinds)))
        self.wanted = nn.Linear(2 * width, 1)
        self.sides = nn.Linear(2 * width, 2 * width)
        self.precedes = nn.Linear(width, 1)

    def matrices(self) -> list[Tensor]:
        """Those of the hidden layers."""
        layers = (self.narrow, self.lstm, self.sides)
        return [each for layer in layers for each in layer.parameters() if each.ndim == 2]

    def forward(self, sentences: Tensor, mentions: Tensor) -> Tensor:
        """`sentences` hold rows' numbers in the vocabulary. Each word is tinged with another."""
        used, places = sentences.unique(return_inverse=True)
        others = self._vectors[torch.randint_like(used, len(self._vectors))]
        words = self.narrow(self._vectors[used] + _TINGE * torch.randn(len(used), 1) * others)
        with in_fast_floats():
            states, _ = self.lstm(functional.embedding(places, words) + self.mention(mentions))
        states = states.float()
        pooled = self.attention(states).softmax(1).mT @ states
        kinds: Tensor = self.meaning(functional.dropout(pooled.flatten(1), _DROPOUT))
        doubts = functional.logsigmoid(self._evidence(states, mentions))
        return kinds[:, self._kinds] + doubts @ self._claims.T

    def _evidence(self, states: Tensor, mentions: Tensor) -> Tensor:
        marks = functional.one_hot(mentions, NUMBERS)[..., 1:].float()
        flags = functional.dropout(marks.mT @ states, _DROPOUT)
        wanted = torch.where(marks.any(1), self.wanted(flags)[..., 0], UNNAMED_SCORE)
        early, late = self.sides(flags).chunk(2, dim=2)
        precedes = self.precedes((early[:, :, None] + late[:, None]).relu())[..., 0]
        return torch.cat([wanted, -wanted, (precedes - precedes.mT).flatten(1)], 1)

    def exported(self) -> dict[str, Floats]:
        arrays = self.state_dict()
        arrays["narrow.weight"] = arrays["narrow.weight"] / self._spread
        arrays["narrow.bias"] = arrays["narrow.bias"] - arrays["narrow.weight"] @ self._centre
        for name in ("meaning.weight", "meaning.bias"):
            arrays[name] = arrays[name][self._kinds]
        arrays["claims"] = self._claims
        return {f"reader.{name}": array.half().numpy() for name, array in arrays.items()}
