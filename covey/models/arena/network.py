"""The policy's network: one GATv2 layer over a robot and its neighbours, then a small MLP."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from covey.models.arena.features import NODE_WIDTH, OWN_WIDTH, PLACE_WIDTH
from covey.models.arena.senses import TWISTS

_GRAPH_WIDTH = 64
_HEADS = 4
_WIDTH = 96
_GLANCES = 3


class GraphAttention(nn.Module):
    """GATv2 (Brody et al., 2022), for the first node alone: each robot computes only its own."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.hearer = nn.Linear(inputs, _GRAPH_WIDTH, bias=False)
        self.speaker = nn.Linear(inputs, _GRAPH_WIDTH)
        self.attention = nn.Parameter(torch.randn(_HEADS, _GRAPH_WIDTH // _HEADS) / 4)

    def forward(self, nodes: Tensor, is_heard: Tensor) -> Tensor:
        values = self.speaker(nodes)
        pairs = functional.leaky_relu(values + self.hearer(nodes[..., :1, :]), 0.2)
        scores = pairs @ torch.block_diag(*self.attention).T
        weights = scores.masked_fill(~is_heard[..., None], -torch.inf).softmax(-2)
        weighted = values.unflatten(-1, (_HEADS, -1)) * weights[..., None]
        return functional.relu(weighted.sum(-3).flatten(-2))


class Network(nn.Module):
    """From `Features` to a logit for each of TWISTS.

    Choosing one thing among several is a product of the mission's state and the senses, which an
    MLP is slow to learn. So the things are summed under learned gates, twice: `focus` picks what
    to take from each neighbour's sightings, and `glances` what to steer towards and round.
    """

    def __init__(self, things: int, events: int) -> None:
        super().__init__()
        self.focus = nn.Linear(events, things)
        self.graph = GraphAttention(NODE_WIDTH + PLACE_WIDTH)
        seen = (things + 1) * PLACE_WIDTH
        self.context = nn.Linear(OWN_WIDTH + events + seen + _GRAPH_WIDTH, _WIDTH)
        self.glances = nn.Linear(_WIDTH + events, _GLANCES * (things + 1))
        self.choice = nn.Sequential(
            nn.Linear(_WIDTH + _GLANCES * PLACE_WIDTH, _WIDTH),
            nn.ReLU(),
            nn.Linear(_WIDTH, _GRAPH_WIDTH),
            nn.ReLU(),
            nn.Linear(_GRAPH_WIDTH, len(TWISTS)),
        )

    def forward(
        self, own: Tensor, awaited: Tensor, things: Tensor, nodes: Tensor, sightings: Tensor
    ) -> Tensor:
        focused = (self.focus(awaited)[..., None, :, None] * sightings).sum(-2)
        team = self.graph(torch.cat([nodes, focused], -1), is_heard=nodes[..., 0] > 0)
        context = self.context(torch.cat([own, awaited, things.flatten(-2), team], -1)).relu()
        gates = self.glances(torch.cat([context, awaited], -1)).unflatten(-1, (_GLANCES, -1))
        logits: Tensor = self.choice(torch.cat([context, (gates @ things).flatten(-2)], -1))
        return logits
