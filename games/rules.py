"""A game written as rules in Python."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any


class Rules:
    """Subclass this, and write `start`, `actions` and `outcomes`. States and actions are any hashable values.

    The rules state probabilities and never draw: the same question must always get the same answer.
    The parameters of `__init__` are the game's options, as in `rules.py:MyGame:size=4`.
    """

    players: int | Sequence[str] = 2
    """How many there are, or their names."""
    horizon: int | None = None
    """The most steps in an episode. A game that always ends needs none, nor does one with a discount below 1."""
    discount: float = 1.0

    def start(self) -> Any:
        """Return the first state. If chance picks it, yield or list each `(probability, state)`."""
        raise NotImplementedError

    def actions(self, state: Any, player: int) -> Iterable[Hashable]:
        """The legal actions of one player, counted from 0. A player who has none plays `None`."""
        raise NotImplementedError

    def outcomes(self, state: Any, actions: tuple[Any, ...]) -> Any:
        """Return `(next_state, reward)`. If chance has a say, yield or list each `(probability, next_state, reward)`.

        A next state of `None` ends the episode. The reward has a number for each player.
        In a zero-sum game it may be a single number, which player 1 pays to player 0.
        """
        raise NotImplementedError

    def terminal(self, state: Any) -> bool:
        """Whether entering `state` ends the episode."""
        return False

    def state_name(self, state: Any) -> str:
        return str(state)

    def action_name(self, player: int, action: Any) -> str:
        return str(action)

    def render(self, state: Any) -> str:
        """Draws the state for a person who plays."""
        return self.state_name(state)


def defines(rules: Rules, method: str) -> bool:
    """Whether `rules` has its own version of a method."""
    return getattr(getattr(rules, method), "__func__", None) is not getattr(Rules, method)
