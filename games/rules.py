"""A game written as rules in Python, and the enumeration that turns it into a table."""

import itertools
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from counterplay.games.build import Outcomes, build_game
from counterplay.games.model import Game
from counterplay.games.table import END


class Rules:
    """Subclass this to describe a game. A state is any hashable value, and so is an action."""

    players: Sequence[str] = ("player 0", "player 1")
    horizon: int | None = None
    discount: float = 1.0

    def start(self) -> Iterable[tuple[float, Any]]:
        """The start states, as (probability, state)."""
        raise NotImplementedError

    def actions(self, state: Any, player: int) -> Iterable[Hashable]:
        """The legal actions of one player."""
        raise NotImplementedError

    def outcomes(self, state: Any, actions: tuple[Any, ...]) -> Iterable[tuple[float, Any, Any]]:
        """What a joint action leads to, as (probability, next state or None for the end, reward to player 0)."""
        raise NotImplementedError

    def name(self, state: Any) -> str:
        return str(state)

    def render(self, state: Any) -> str:
        return self.name(state)


def from_rules(rules: Rules, name: str) -> Game:
    players = range(len(rules.players))
    starts = list(rules.start())
    states = [state for _, state in starts]
    index = {state: number for number, state in enumerate(states)}
    numbers: list[dict[Hashable, int]] = [{} for _ in players]
    legal_lists, count, listed = [], [], []
    for state in states:
        offered = [list(rules.actions(state, player)) for player in players]
        for player in players:
            for action in offered[player]:
                numbers[player].setdefault(action, len(numbers[player]))
            offered[player].sort(key=numbers[player].__getitem__)
        legal_lists.append(offered)
        for actions in itertools.product(*offered):
            outcomes = list(rules.outcomes(state, actions))
            count.append(len(outcomes))
            for probability, successor, reward in outcomes:
                if successor is not None and index.setdefault(successor, len(states)) == len(states):
                    states.append(successor)
                listed.append((END if successor is None else index[successor], probability, reward, -reward))
    legal = [np.array([[action in each[p] for action in numbers[p]] for each in legal_lists]) for p in players]
    columns = np.array(listed, np.float64)
    initial = np.zeros(len(states))
    initial[: len(starts)] = [probability for probability, _ in starts]
    return build_game(
        legal,
        Outcomes(np.array(count), columns[:, 0].astype(np.int32), columns[:, 1], columns[:, 2:], by_outcome=True),
        initial,
        horizon=rules.horizon,
        discount=rules.discount,
        name=name,
        state_names=[rules.name(state) for state in states],
        action_names=[list(map(str, each)) for each in numbers],
        player_names=list(rules.players),
        renderer=lambda state: rules.render(states[state]),
    )
