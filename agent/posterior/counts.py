"""Sparse counts, and the Dirichlet posteriors that they give."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agent.posterior.stateful import Stateful
from counterplay.games.kernels import kernel
from counterplay.games.types import Floats, Ints

NEGLIGIBLE = 1e-3
"""An extra outcome that draws less weight than this, in observations, gets none. Such specks would turn exact ties
into near ones, which are far slower to solve."""


class Dirichlets(NamedTuple):
    """One Dirichlet distribution for each of G groups. A group's first entry is its *extra outcome*."""

    start: Ints
    """int64 [G + 1]: each group's first entry."""
    value: Floats
    """[K]: the outcome of each entry. It is 0 for an extra one."""
    mass: Floats
    """[K]"""

    def draw(self, rng: np.random.Generator) -> Floats:
        return normalized(self.start, _draw_gammas(self.start, self.mass, rng))

    def mean(self) -> Floats:
        return normalized(self.start, self.mass.copy())


class Counts(Stateful):
    """How often each value was seen in each group. Memory grows with the distinct pairs alone."""

    def __init__(self) -> None:
        # Complex numbers sort by their real part and then by their imaginary one, so each holds a pair.
        self._pairs = np.empty(0, np.complex128)
        self.counts: Floats = np.empty(0)

    @property
    def groups(self) -> Ints:
        return self._pairs.real.astype(np.int64)

    @property
    def values(self) -> Floats:
        return self._pairs.imag.copy()

    def add(self, groups: Ints, values: Floats | Ints, weights: ArrayLike = 1.0) -> None:
        pairs = groups + 1j * values
        places = np.searchsorted(self._pairs, pairs)
        known = places < len(self._pairs)
        known[known] = self._pairs[places[known]] == pairs[known]
        if not known.all():
            new = np.unique(pairs[~known])
            before = np.searchsorted(self._pairs, new)
            self._pairs, self.counts = np.insert(self._pairs, before, new), np.insert(self.counts, before, 0.0)
            places += np.searchsorted(new, pairs)
        np.add.at(self.counts, places, weights)

    def posterior(self, group_count: int, extra: float, eta: float) -> Dirichlets:
        """The prior has mass `extra` on the extra outcome, and next to none on any real one until it is seen."""
        groups = self.groups
        start = np.zeros(group_count + 1, np.int64)
        np.cumsum(np.bincount(groups, minlength=group_count) + 1, out=start[1:])
        seen = np.arange(len(groups)) + groups + 1
        value, mass = np.zeros(start[-1]), np.full(start[-1], extra)
        value[seen], mass[seen] = self._pairs.imag, eta * self.counts
        return Dirichlets(start, value, mass)


@kernel
def normalized(start: Ints, weights: Floats) -> Floats:
    """Scale `weights` in place so that each group adds up to 1. One with no weight goes to its last entry."""
    for group in range(len(start) - 1):
        total = 0.0
        for entry in range(start[group], start[group + 1]):
            total += weights[entry]
        if total == 0:
            weights[start[group + 1] - 1] = total = 1.0
        for entry in range(start[group], start[group + 1]):
            weights[entry] /= total
    return weights


@kernel
def _draw_gammas(start: Ints, mass: Floats, rng: np.random.Generator) -> Floats:
    weights = np.ones(len(mass))
    for group in range(len(start) - 1):
        extra, end = start[group], start[group + 1]
        if end - extra == 1:
            continue
        weights[extra] = rng.standard_gamma(mass[extra])
        if weights[extra] < NEGLIGIBLE:
            weights[extra] = 0.0
        if weights[extra] or end - extra > 2:  # else one outcome takes all, whatever it draws
            for entry in range(extra + 1, end):
                weights[entry] = rng.standard_gamma(mass[entry])
    return weights
