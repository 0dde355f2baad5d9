"""One step of a batch, summed up for each (step, state) pair that it visited."""

from typing import NamedTuple

import numpy as np

from counterplay.games.kernels import kernel
from counterplay.games.types import Bools, Floats, Ints

_ROUNDING = 1e-12


class Visits(NamedTuple):
    """What was seen in k pairs of one step. A *target* is r + V′, scaled so that returns lie between 0 and 1."""

    rows: Ints
    """[k]: each pair's row in the learner's tables."""
    new: Floats
    """[k]: n, the visits in this batch."""
    total: Floats
    """[k]: t, the visits so far, these included."""
    mean: Floats
    """[k]: the mean target in this batch."""
    variance: Floats
    """[k]: the variance of those targets."""
    choices: Floats
    """[k]: A, how many actions are legal."""
    legal: Bools
    """[k, A]"""
    policy: Floats
    """[k, A]: what the actions were drawn from."""
    counts: Floats
    """[k, A]: how often each action was taken."""
    sums: Floats
    """[k, A]: the sum of its targets."""
    squares: Floats
    """[k, A]: the sum of their squares."""


@kernel
def weight(new: Floats, total: Floats, power: float) -> Floats:
    """α: the weight of `new` visits in a running mean in which the t-th visit counts about t^(power - 1) times.

    With one new visit and a power of H + 1, this is the paper's α = (H + 1)/(H + t). A power of 1 gives a plain mean.
    """
    return power * new / (total - new + power * new)


@kernel
def find_targets(rewards: Floats, ended: Bools, later: Ints, value: Floats, discount: float) -> Floats:
    """r + V′ for each episode. `later` holds the next rows of those that did not end."""
    if not len(later):
        return rewards.copy()
    targets, live, last = np.empty(len(rewards)), np.uint64(0), np.uint64(len(later) - 1)
    for episode in range(len(rewards)):
        # Multiplying by 0 costs less than a branch on whether the episode ended.
        goes_on = not ended[episode]
        targets[episode] = rewards[episode] + goes_on * discount * value[np.uint32(later[min(live, last)])]
        live += np.uint64(goes_on)
    return targets


@kernel
def sum_by_pair(
    rows: Ints, actions: Ints, targets: Floats, low: float, span: float, places: Ints, action_count: int
) -> tuple[Ints, Floats, Floats, Floats]:
    """The distinct rows, and the counts, sums and squares of (target - low)/span for each of their actions.

    `places` is room for a number per row of the tables. It must hold zeros, and is left so.
    """
    shape = (min(len(rows), len(places)), action_count)
    distinct, counts, sums, squares = np.empty(shape[0], np.int32), np.empty(shape), np.empty(shape), np.empty(shape)
    found, scale = 0, 1 / span if span > 0 else 0.0
    for episode in range(len(rows)):
        row = np.uint32(rows[episode])
        if places[row] == 0:
            distinct[found] = row
            for each in range(action_count):
                counts[found, each] = sums[found, each] = squares[found, each] = 0.0
            found += 1
            places[row] = found
        place, action = np.uint32(places[row] - 1), np.uint32(actions[episode])
        target = (targets[episode] - low) * scale
        counts[place, action] += 1
        sums[place, action] += target
        squares[place, action] += target * target
    for each in range(found):
        places[distinct[each]] = 0
    return distinct[:found], counts[:found], sums[:found], squares[:found]


@kernel
def summarize(counts: Floats, sums: Floats, squares: Floats, legal: Bools) -> Floats:
    """[4, k]: each pair's visits, the mean and the variance of its targets, and how many actions are legal."""
    summary = np.empty((4, len(counts)))
    for pair in range(len(counts)):
        new, total, square, choices = 0.0, 0.0, 0.0, 0.0
        for a in range(counts.shape[1]):
            new += counts[pair, a]
            total += sums[pair, a]
            square += squares[pair, a]
            choices += legal[pair, a]
        variance = square / new - (total / new) ** 2
        summary[0, pair], summary[1, pair] = new, total / new
        summary[2, pair], summary[3, pair] = variance if variance > _ROUNDING else 0.0, choices
    return summary
