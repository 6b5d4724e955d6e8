"""MAPPO (Yu et al., 2022), by TorchRL's loss on rollouts of the VMAS scenario."""

import statistics
from collections.abc import Sequence

import torch
from tensordict import NestedKey, TensorDictBase
from tensordict.nn import TensorDictModule, TensorDictSequential
from torch.distributions import Categorical
from torchrl.envs import ExplorationType, VmasEnv, set_exploration_type
from torchrl.modules import ProbabilisticActor
from torchrl.objectives.multiagent import MAPPOLoss
from torchrl.objectives.value import MultiAgentGAE

from covey.learn.arena.critic import Critic
from covey.learn.arena.practice import Practice
from covey.learn.arena.scenario import OVERVIEW, Scenario
from covey.models.arena.features import Features
from covey.models.arena.network import Network
from covey.models.arena.senses import TWISTS

_TICKS = 32  # of a rollout
_ROLLOUTS = 5  # in a round, for each size of team
ROUND_TICKS = _TICKS * _ROLLOUTS
_EPOCHS = 2
_BATCHES = 8
_DISCOUNT, _LAMBDA = 0.98, 0.9
_ENTROPY = 0.005
_MOST_GRADIENT = 1.0

_LOGITS, _CHOICE, _LOG_PROB, _ACTION, _VALUE, _REWARD = (
    ("agents", name) for name in ("logits", "choice", "log_prob", "action", "state_value", "reward")
)


def environment(practice: Practice) -> VmasEnv:
    """The practice has the seed: the scenario draws nothing from VMAS."""
    return VmasEnv(Scenario(practice), num_envs=practice.arena.worlds, device="cpu")


class Mappo:
    def __init__(self, network: Network, critic: Critic) -> None:
        self._networks = network, critic
        features: list[NestedKey] = [("agents", "observation", name) for name in Features._fields]
        actor = ProbabilisticActor(
            TensorDictModule(network, features, [_LOGITS]),
            in_keys={"logits": _LOGITS},
            out_keys=[_CHOICE],
            distribution_class=Categorical,
            distribution_kwargs={"validate_args": False},
            return_log_prob=True,
            log_prob_key=_LOG_PROB,
        )
        twists = TensorDictModule(torch.tensor(TWISTS).__getitem__, [_CHOICE], [_ACTION])
        self._driver = TensorDictSequential(actor, twists)
        values = TensorDictModule(critic, [("agents", "info", OVERVIEW)], [_VALUE])
        self._advantage = MultiAgentGAE(
            gamma=_DISCOUNT, lmbda=_LAMBDA, value_network=values, vectorized=False, time_dim=1
        )
        self._advantage.set_keys(value=_VALUE, reward=_REWARD)
        self._loss = MAPPOLoss(actor, values, entropy_coeff=_ENTROPY, functional=False)
        self._loss.set_keys(value=_VALUE, action=_CHOICE, sample_log_prob=_LOG_PROB)

    def improve(self, optimiser: torch.optim.Optimizer, practices: Sequence[Practice]) -> float:
        """One round. Gives the mean reward of a robot for a tick."""
        environments = [environment(practice) for practice in practices]
        states = [each.reset() for each in environments]
        rewards = []
        for _ in range(_ROLLOUTS):
            for number, each in enumerate(environments):
                frames, states[number] = self._rollout(each, states[number])
                rewards.append(frames.get(("next", _REWARD)).mean().item())
                self._update(optimiser, frames.exclude("next").reshape(-1))
        return statistics.fmean(rewards)

    @torch.no_grad()
    def _rollout(
        self, environment: VmasEnv, state: TensorDictBase
    ) -> tuple[TensorDictBase, TensorDictBase]:
        frames = []
        with set_exploration_type(ExplorationType.RANDOM):
            for _ in range(_TICKS):
                frame, state = environment.step_and_maybe_reset(self._driver(state))
                frames.append(frame.exclude(("next", "agents", "observation")))
        return self._advantage(torch.stack(frames, 1)), state

    def _update(self, optimiser: torch.optim.Optimizer, frames: TensorDictBase) -> None:
        for _ in range(_EPOCHS):
            for rows in torch.randperm(len(frames)).chunk(_BATCHES):
                losses = self._loss(frames[rows])
                optimiser.zero_grad()
                (
                    losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
                ).backward()
                for network in self._networks:
                    torch.nn.utils.clip_grad_norm_(network.parameters(), _MOST_GRADIENT)
                optimiser.step()
