"""One step of optimistic Nash-VI's planning: Q̄ and Q̲ from the model, the next step's values and the bonus."""

from typing import NamedTuple

import numpy as np

from counterplay.agent.action_values.centralized import Band
from counterplay.agent.action_values.empirical_model import Counts, Transitions
from counterplay.games.kernels import inlined, kernel
from counterplay.games.types import Floats, Ints


class Bonus(NamedTuple):
    """β = root · √(Var / t) + linear / t + carried · P̂(V̄ − V̲)"""

    root: float
    linear: Floats
    """[H, m]"""
    carried: float
    borrowed: float
    """Var is mixed with the usual variance in its state, as if that came from so many more visits."""


@kernel
def back_up(
    counts: Counts,
    transitions: Transitions,
    visits: Floats,
    sites: Ints,
    step: int,
    discount: float,
    bonus: Bonus,
    limits: Band,
    later: Band,
    q: Band,
) -> None:
    """Fill `q` [n, J, m] for n `sites`, from the values `later` [sites, m]. An untried entry lies at the `limits`."""
    cells, players = q.upper.shape[1:]
    upper, lower, scatter = np.empty(cells), np.empty(cells), np.empty(cells)
    for place, site in enumerate(sites):
        for player in range(players):
            high, low = limits.upper[step, player], limits.lower[step, player]
            q.upper[place, :, player], q.lower[place, :, player] = high, low
            all_scatter = repeats = 0.0
            for move, t in enumerate(visits[site]):
                if t > 0:
                    upper[move], lower[move], variance = _expect(transitions, site * cells + move, t, later, player)
                    variance = discount**2 * variance + counts.scatter[site, move, player] / counts.visits[site, move]
                    scatter[move] = t * variance
                    all_scatter, repeats = all_scatter + scatter[move], repeats + t - 1
            usual_variance = all_scatter / max(repeats, 1.0)
            for move, t in enumerate(visits[site]):
                if t > 0:
                    variance = (scatter[move] + bonus.borrowed * usual_variance) / (t + bonus.borrowed)
                    beta = bonus.root * np.sqrt(variance / t) + bonus.linear[step, player] / t
                    beta += bonus.carried * discount * (upper[move] - lower[move])
                    reward = counts.reward[site, move, player]
                    q.upper[place, move, player] = min(high, max(low, reward + discount * upper[move] + beta))
                    q.lower[place, move, player] = min(high, max(low, reward + discount * lower[move] - beta))


@inlined
def _expect(transitions: Transitions, cell: int, t: float, later: Band, player: int) -> tuple[float, float, float]:
    """P̂V̄, P̂V̲ and the variance of (V̄ + V̲) / 2. What is left of the t visits ended the episode, and is worth 0."""
    outcomes = range(transitions.start[cell], transitions.start[cell + 1])
    upper, lower, ended = 0.0, 0.0, t
    for outcome in outcomes:
        site, times = transitions.site[outcome], transitions.times[outcome]
        upper += times * later.upper[site, player]
        lower += times * later.lower[site, player]
        ended -= times
    mean = (upper + lower) / (2 * t)
    scatter = ended * mean**2
    for outcome in outcomes:
        site, times = transitions.site[outcome], transitions.times[outcome]
        scatter += times * ((later.upper[site, player] + later.lower[site, player]) / 2 - mean) ** 2
    return upper / t, lower / t, scatter / t
