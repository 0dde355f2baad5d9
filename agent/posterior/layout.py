"""What the games of one class share: their states, cells and possible outcomes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from counterplay.agent.posterior.experience import Experience
from counterplay.games.build import Outcomes, build_game
from counterplay.games.errors import RunError
from counterplay.games.model import Game
from counterplay.games.types import Bools, Floats, Ints
from counterplay.protocol.messages import Seating


class Layout:
    """Checked once, so that each draw only fills in numbers."""

    def __init__(self, seating: Seating, legal: Sequence[Bools], sizes: Ints, next_state: Ints, starts: Bools) -> None:
        """The cells have `sizes` outcomes each, which lead to `next_state`. Play may begin in `starts`."""
        outcomes = Outcomes(sizes, next_state, np.repeat(1 / sizes, sizes), np.zeros((len(sizes), 2)))
        self._blank = build_game(
            legal, outcomes, starts / starts.sum(), horizon=seating.horizon, discount=seating.discount
        )

    def game(self, initial: Floats, probability: Floats, reward: Floats) -> Game:
        """`probability` is by outcome; `reward` is by cell, and goes to player 0."""
        rewards = np.stack([reward, -reward], axis=1)
        table = self._blank.table._replace(probability=read_only(probability), reward=read_only(rewards))
        game = replace(self._blank, table=table, initial=read_only(initial))
        vars(game)["pairs"] = self._blank.pairs
        return game


def all_legal(seating: Seating) -> list[Bools]:
    return [np.ones((seating.state_count, count), np.bool_) for count in seating.action_counts]


def grid_cells(experience: Experience, seating: Seating) -> Ints:
    """Each step's place in a flat [S, A, B] array."""
    return np.ravel_multi_index((experience.states, *experience.moves), (seating.state_count, *seating.action_counts))


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def ruled_out(cause: str) -> RunError:
    return RunError(f"the data rule out every model in the class: {cause}. Widen the class, or use model=tabular")
