"""A model class of your own, with two unknown numbers.

counterplay run examples/smuggler.py:border --agent posterior:model=examples/smuggler.py:UnknownRoutes --episodes 300
"""

import numpy as np

import counterplay
from counterplay.agent.posterior import Parametric


def border(ford: float = 0.8, ridge: float = 0.3, horizon: int = 4) -> counterplay.Game:
    """Each night a smuggler takes a route and a patrol watches one. An unwatched route works with its own chance."""
    works = np.array([[0, ford], [ridge, 0]])
    return counterplay.load(
        next_states=np.zeros((1, 2, 2, 2), int),
        next_probs=np.stack([works, 1 - works], axis=-1)[None],
        outcome_rewards=np.broadcast_to([1.0, 0.0], (1, 2, 2, 2)),
        initial=[1],
        horizon=horizon,
        player_names=["smuggler", "patrol"],
        action_names_0=["ford", "ridge"],
        action_names_1=["ford", "ridge"],
    )


class UnknownRoutes(Parametric):
    """The rules are known, and the two chances are not."""

    dimension = 2

    def prior(self, quantiles):
        """Each chance is uniform between 0.05 and 0.95."""
        return 0.05 + 0.9 * quantiles

    def game(self, parameters):
        ford, ridge = parameters
        return border(ford, ridge, self.seating.horizon)
