"""The arena as a VMAS scenario.

VMAS drives the robots, with its differential drive. Before that, covey's governor limits each
twist, and after it, the arena stops a robot that would collide. VMAS's own contacts are springs,
which would let a robot shove a teammate, and its walls cannot open in one world of a batch alone.
"""

import numpy as np
import torch
from torch import Tensor
from vmas.simulator.core import Agent, Sphere, World
from vmas.simulator.dynamics.diff_drive import DiffDrive
from vmas.simulator.scenario import BaseScenario

from covey.core.arrays import Floats
from covey.learn.arena.critic import overview
from covey.learn.arena.practice import Practice
from covey.learn.arena.rewards import Stakes
from covey.models.arena.senses import CHASSIS, PERIOD_S

OVERVIEW = "overview"  # in an agent's info, which only the critic reads


class Scenario(BaseScenario):  # type: ignore[misc]
    """An action is a twist, and an observation is a robot's `Features`."""

    def __init__(self, practice: Practice) -> None:
        super().__init__()
        self._practice, self._arena = practice, practice.arena
        self._is_over = np.zeros(self._arena.worlds, bool)
        self._rewards: Floats = np.zeros(self._arena.poses.shape[:2])
        self._view: dict[str, Floats] | None = None

    def make_world(self, batch_dim: int, device: torch.device) -> World:
        world = World(batch_dim, device, dt=PERIOD_S, drag=0.0)
        for robot in range(self._arena.robots):
            agent = Agent(
                f"agent_{robot}",
                shape=Sphere(CHASSIS.radius_m),
                collide=False,
                dynamics=DiffDrive(world),
                u_range=[CHASSIS.max_speed_mps, CHASSIS.max_turn_radps],
            )
            world.add_agent(agent)
        return world

    def reset_world_at(self, env_index: int | None = None) -> None:
        for world in range(self._arena.worlds) if env_index is None else [env_index]:
            self._practice.restart(world)
            self._is_over[world] = False
        self._view = None

    def process_action(self, agent: Agent) -> None:
        agents = self.world.agents
        if agent is agents[0]:  # VMAS has every action by now
            self._stakes = Stakes(self._arena, self._practice.teams.awaited)
            wanted = torch.stack([each.action.u for each in agents], 1).numpy()
            twists = torch.tensor(self._arena.govern(wanted), dtype=torch.float32)
            for each, twist in zip(agents, twists.unbind(1), strict=True):
                each.action.u = twist

    def post_step(self) -> None:
        ends = [torch.cat([each.state.pos, each.state.rot], -1) for each in self.world.agents]
        self._arena.arrive(torch.stack(ends, 1).double().numpy())
        self._rewards = self._stakes.rewards()
        self._is_over = self._practice.end_tick()
        self._view = None

    def observation(self, agent: Agent) -> dict[str, Tensor]:
        view = self._current_view()
        return {name: self._of(agent, each) for name, each in view.items() if name != OVERVIEW}

    def info(self, agent: Agent) -> dict[str, Tensor]:
        return {OVERVIEW: self._of(agent, self._current_view()[OVERVIEW])}

    def reward(self, agent: Agent) -> Tensor:
        return self._of(agent, self._rewards).float()

    def done(self) -> Tensor:
        return torch.from_numpy(self._is_over)

    def place_agents(self) -> None:
        """Tell VMAS where the arena has the robots."""
        poses = torch.tensor(self._arena.poses, dtype=torch.float32)
        for agent, pose in zip(self.world.agents, poses.unbind(1), strict=True):
            agent.set_pos(pose[:, :2], batch_index=None)
            agent.set_rot(pose[:, 2:], batch_index=None)

    def _current_view(self) -> dict[str, Floats]:
        """Worked out once after each step, or batch of resets."""
        if self._view is None:
            self.place_agents()
            teams = self._practice.teams
            features = teams.sense()
            seen = overview(self._arena, teams.awaited, features)
            self._view = {**features._asdict(), OVERVIEW: seen}
        return self._view

    def _of(self, agent: Agent, of_all: Floats) -> Tensor:
        return torch.from_numpy(of_all[:, self.world.agents.index(agent)])
