"""The game as play has shown it: mean rewards, and sparse counts of what followed each joint action."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.agent.action_values.centralized import choices_at
from counterplay.agent.action_values.joint_tables import joint_moves
from counterplay.agent.interface import Step
from counterplay.agent.pair_tables import PairTables
from counterplay.games.kernels import kernel
from counterplay.games.types import Arrays, Bools, Floats, Ints
from counterplay.protocol.messages import Seating, View

_ROW_BITS = 31


class Counts(NamedTuple):
    """One row for each *site*: a visited (step, state), or a visited state if the steps are pooled."""

    starts: Floats
    """How many episodes began here."""
    visits: Floats
    """[·, J]"""
    followed: Floats
    """[·, J]: the visits before the last step, whose outcome is shown."""
    reward: Floats
    """[·, J, m]: the mean."""
    scatter: Floats
    """[·, J, m]: the sum of the rewards' squared distances from their mean."""
    legal: Bools
    """[·, J]"""
    choices: Ints
    """[·, m]: how many actions each player has."""


class Transitions(NamedTuple):
    """What followed joint action j at site i, the end aside, lies from `start[i·J + j]` up to the next start."""

    start: Ints
    site: Ints
    times: Floats


class EmpiricalModel:
    def __init__(self, seating: Seating, cells: int, pooled: bool) -> None:
        self._seating, self._cells, self._pooled = seating, cells, pooled
        players = seating.players
        self._sites = PairTables(
            Counts(
                starts=np.zeros(0),
                visits=np.zeros((0, cells)),
                followed=np.zeros((0, cells)),
                reward=np.zeros((0, cells, players)),
                scatter=np.zeros((0, cells, players)),
                legal=np.zeros((0, cells), np.bool_),
                choices=np.zeros((0, players), np.int64),
            )
        )
        self._store(np.zeros(0, np.int64), np.zeros(0))

    def __len__(self) -> int:
        return len(self._sites)

    @property
    def counts(self) -> Counts:
        return self._sites.arrays

    @property
    def states(self) -> Ints:
        """The state of each site."""
        return self._sites.index.state

    def record(self, batch: Sequence[Step]) -> None:
        sites = [self._enter(step.view) for step in batch]
        np.add.at(self.counts.starts, sites[0], 1.0)
        keys = [self._keys]
        for h, step in enumerate(batch):
            assert step.moves is not None
            moves = joint_moves(step.moves, self._seating.action_counts)
            _count(self.counts, sites[h], moves, step.all_rewards, h + 1 < self._seating.horizon)
            if h + 1 < len(batch):
                cells = sites[h].astype(np.int64) * self._cells + moves
                keys.append(cells[~step.ended] << _ROW_BITS | sites[h + 1])
        merged, places = np.unique(np.concatenate(keys), return_inverse=True)
        weights = np.concatenate([self.transitions.times, np.ones(len(places) - len(self._keys))])
        self._store(merged, np.bincount(places, weights).astype(np.float64))

    def layers(self) -> list[Ints]:
        """For each step, the sites that play can reach by the transitions seen so far."""
        layers = [np.flatnonzero(self.counts.starts)]
        while len(layers) < self._seating.horizon:
            reached = _successors(self.transitions, layers[-1], self._cells, len(self))
            if not len(reached):
                break
            layers.append(reached)
        return layers

    def snapshot(self) -> Arrays:
        return self._sites.snapshot() | {"keys": self._keys, "times": self.transitions.times}

    def restore(self, snapshot: Arrays) -> None:
        self._sites.restore(snapshot)
        self._store(snapshot["keys"], snapshot["times"])

    def _enter(self, view: View) -> Ints:
        sites, first = self._sites.add(0 if self._pooled else view.step, view.states)
        if len(first):
            self.counts.legal[sites[first]], self.counts.choices[sites[first]] = choices_at(view, first)
        return sites

    def _store(self, keys: Ints, times: Floats) -> None:
        """`keys` are sorted, and each packs a site, a joint action and the next site."""
        self._keys = keys
        sizes = np.bincount(keys >> _ROW_BITS, minlength=len(self) * self._cells)
        self.transitions = Transitions(np.concatenate([[0], sizes.cumsum()]), keys & (2**_ROW_BITS - 1), times)


@kernel
def _count(counts: Counts, sites: Ints, moves: Ints, rewards: Floats, followed: bool) -> None:
    for episode, site in enumerate(sites):
        move = moves[episode]
        counts.visits[site, move] += 1
        counts.followed[site, move] += followed
        for player in range(len(rewards)):
            surprise = rewards[player, episode] - counts.reward[site, move, player]
            counts.reward[site, move, player] += surprise / counts.visits[site, move]
            counts.scatter[site, move, player] += surprise**2 * (1 - 1 / counts.visits[site, move])


@kernel
def _successors(transitions: Transitions, sites: Ints, cells: int, site_count: int) -> Ints:
    reached = np.zeros(site_count, np.bool_)
    for site in sites:
        for outcome in range(transitions.start[site * cells], transitions.start[(site + 1) * cells]):
            reached[transitions.site[outcome]] = True
    return np.flatnonzero(reached)
