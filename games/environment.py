"""The environment that `parallel_env` makes. Importing this needs PettingZoo."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from counterplay.games.console import printable
from counterplay.games.errors import InputError, unknown
from counterplay.games.model import Game
from counterplay.games.table import END
from counterplay.games.types import Floats, Ints

RENDER_MODES = ["ansi", "human"]


class LegalActions(spaces.Discrete):
    """A player's actions. Sampled with no mask, it draws from those that are legal now."""

    legal: NDArray[np.int8] | None = None

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if probability is not None:
            return super().sample(mask, probability)
        return super().sample(self.legal if mask is None else mask)


class Environment(ParallelEnv):  # type: ignore[misc]
    """Agents `player_0`, `player_1`, … each observe `{"observation": [step, state], "action_mask": …}`.

    The step and the state are those of policy files. Once an episode has terminated, the state is `game.state_count`.
    The horizon terminates an episode and does not truncate it: the step is observed, and nothing is earned after it.
    An illegal action is refused. With `replace_illegal`, a legal one is drawn uniformly, and the agent's info says so.
    """

    def __init__(
        self, game: Game, max_steps: int | None = None, render_mode: str | None = None, replace_illegal: bool = False
    ) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render mode", render_mode, RENDER_MODES)
        if max_steps is not None and max_steps < 1:
            raise InputError(f"max_steps is {max_steps}; it must be at least 1")
        self.game, self.max_steps, self.render_mode = game, max_steps, render_mode
        self.replace_illegal = replace_illegal
        self.metadata = {"name": game.name, "render_modes": RENDER_MODES, "is_parallelizable": True}
        self.possible_agents = [f"player_{player}" for player in range(game.players)]
        self.agents: list[str] = []
        self.state_space = self._place_space()
        counts = dict(zip(self.possible_agents, game.action_counts, strict=True))
        self.action_spaces: dict[str, Any] = {agent: LegalActions(count) for agent, count in counts.items()}
        self.observation_spaces = {
            agent: spaces.Dict({"observation": self._place_space(), "action_mask": spaces.MultiBinary(count)})
            for agent, count in counts.items()
        }
        self._rng = np.random.default_rng()
        self._starts = np.flatnonzero(game.initial)
        self._step, self._state = 0, game.state_count

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self.agents = list(self.possible_agents)
        self._step, self._state = 0, int(self._starts[self._draw(self.game.initial[self._starts])])
        return self._observe(), {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            raise InputError("no episode is under way; call reset()")
        agents, table = self.agents, self.game.table
        infos: dict[str, Any] = {agent: {} for agent in agents}
        offset = 0
        for player, agent in enumerate(agents):
            if agent not in actions or actions[agent] not in range(self.game.action_counts[player]):
                last = self.game.action_counts[player] - 1
                raise InputError(f"{agent} needs an action from 0 to {last}, not {actions.get(agent)!r}")
            rank, count = table.rank[self._state, player, int(actions[agent])], table.legal_count[self._state, player]
            if rank < 0 and not self.replace_illegal:
                raise InputError(
                    f"{agent} played action {actions[agent]}, which is illegal in state "
                    f"{self.game.state_name(self._state)}; follow its action_mask, or pass replace_illegal=True"
                )
            if rank < 0:
                rank, infos[agent]["illegal_action"] = self._rng.integers(count), True
            offset = offset * int(count) + int(rank)
        cell = self._step * table.step_stride + table.cell_start[self._state] + offset
        first, stop = table.outcome_start[cell : cell + 2]
        outcome = first + self._draw(table.probability[first:stop])
        rewards = table.outcome_reward[outcome] if len(table.outcome_reward) else table.reward[cell]

        self._step += 1
        terminated = bool(table.next_state[outcome] == END) or self._step == self.game.horizon
        truncated = not terminated and self._step == self.max_steps
        self._state = self.game.state_count if terminated else int(table.next_state[outcome])
        if terminated or truncated:
            self.agents = []
        paid = dict(zip(agents, rewards.tolist(), strict=True))
        return self._observe(), paid, dict.fromkeys(agents, terminated), dict.fromkeys(agents, truncated), infos

    def state(self) -> Ints:
        """The step, which stays 0 in a game with no horizon, and the state."""
        return np.array([self._step if self.game.horizon else 0, self._state], np.int64)

    def render(self) -> str | None:
        text = "game over" if self._state == self.game.state_count else self.game.render(self._state)
        if self.render_mode != "human":
            return text
        print(printable(text))
        return None

    def _place_space(self) -> spaces.MultiDiscrete:
        return spaces.MultiDiscrete([(self.game.horizon or 0) + 1, self.game.state_count + 1])

    def _observe(self) -> dict[str, Any]:
        if self.render_mode == "human":
            self.render()
        is_over = self._state == self.game.state_count
        masks = [np.ones(legal.shape[1]) if is_over else legal[self._state] for legal in self.game.legal]
        seen = {}
        for agent, mask in zip(self.possible_agents, masks, strict=True):
            self.action_spaces[agent].legal = mask.astype(np.int8)
            seen[agent] = {"observation": self.state(), "action_mask": mask.astype(np.int8)}
        return seen

    def _draw(self, probabilities: Floats) -> int:
        return int(probabilities[:-1].cumsum().searchsorted(self._rng.random(), side="right"))
