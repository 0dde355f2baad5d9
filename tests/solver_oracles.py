"""Small random games, and slow, plain solvers for them that share no code with the real ones."""

import itertools
from functools import cache

import numpy as np
from scipy.optimize import linprog

import counterplay


def matrix_game(*payoffs, horizon=1, **settings):
    """One array for a zero-sum game, or one for each player."""
    rewards = np.array(payoffs[0], float) if len(payoffs) == 1 else np.stack(payoffs, axis=-1).astype(float)
    transitions = np.ones((1, *np.shape(payoffs[0]), 1))
    return counterplay.load(transitions=transitions, rewards=rewards[None], initial=[1], horizon=horizon, **settings)


def highs_value(payoff):
    rows, columns = payoff.shape
    bounds = [(0, None)] * rows + [(None, None)]
    limits = np.column_stack([-payoff.T, np.ones(columns)])
    return -linprog([0] * rows + [-1], limits, np.zeros(columns), [[1] * rows + [0]], [1], bounds).fun


def obedience_rows(payoff, swap):
    """What each deviation gains at each joint action, for `payoff` [A₁, …, Aₘ, m]."""
    counts, rows = payoff.shape[:-1], []
    for player, count in enumerate(counts):
        for advised, played in itertools.product(range(count) if swap else [None], range(count)):
            row = np.zeros(counts)
            for move in np.ndindex(counts):
                if advised in (None, move[player]):
                    changed = (*move[:player], played, *move[player + 1 :])
                    row[move] = payoff[changed][player] - payoff[move][player]
            rows.append(row.ravel())
    return np.array(rows)


def best_total(payoff, swap):
    gains, total = obedience_rows(payoff, swap), payoff.sum(axis=-1).ravel()
    return -linprog(-total, gains, np.zeros(len(gains)), [np.ones(len(total))], [1]).fun


class Dense:
    """A game with illegal actions, a terminal state, several starts and, with a horizon, rules that vary by step."""

    def __init__(self, seed, counts, *, zero_sum=False, horizon=3, discount=0.9, states=4):
        self.rng = rng = np.random.default_rng(seed)
        self.counts, self.horizon, self.discount, self.states = counts, horizon, discount, states
        grid = (horizon or 1, states, *counts)
        self.transitions = rng.dirichlet(np.ones(states), grid) * (rng.random((*grid, states)) < 0.6)
        self.transitions[..., 0] += 1 - self.transitions.sum(axis=-1).clip(max=1)
        self.rewards = rng.integers(-3, 4, (*grid, len(counts))) * (1.0 if seed % 2 else rng.random((*grid, 1)))
        if zero_sum:
            self.rewards[..., 1] = -self.rewards[..., 0]
        self.legal = [rng.random((states, count)) < 0.75 for count in counts]
        for legal in self.legal:
            legal[np.arange(states), rng.integers(legal.shape[1], size=states)] = True
        self.initial = np.array([0.25, 0.75] + [0] * (states - 2))
        steps = slice(None) if horizon else 0
        self.arrays = {
            "transitions": self.transitions[steps],
            "rewards": self.rewards[steps],
            "initial": self.initial,
            "terminal": np.arange(states) == states - 1,
            "by_step": bool(horizon),
            **{f"legal_{player}": legal for player, legal in enumerate(self.legal)},
        }
        self.game = self.changed()

    def changed(self, **arrays):
        return counterplay.load(**self.arrays | arrays, horizon=self.horizon, discount=self.discount)

    def random_table(self, player=None):
        """[steps, S, A] for a player, or [steps, S, A₁, …, Aₘ] if joint. Some legal actions are never played."""
        legal = self.product([each[None] for each in self.legal])[0] if player is None else self.legal[player]
        weights = self.rng.random((self.horizon or 1, *legal.shape)).round(1) ** 3 * legal
        axes = tuple(range(2, weights.ndim))
        weights += legal * (weights.sum(axis=axes, keepdims=True) == 0)
        return weights / weights.sum(axis=axes, keepdims=True)

    @staticmethod
    def product(tables):
        letters = "abcd"[: len(tables)]
        return np.einsum(f"{','.join('hs' + each for each in letters)}->hs{letters}", *tables)

    def policy(self, table):
        step, state = np.divmod(np.arange(len(table) * (self.states - 1)), self.states - 1)
        return counterplay.Policy(step if self.horizon else None, state, table[step, state])

    def backward(self, stage_value):
        """The start value of a recursion on `stage_value(step, state, q)`. With no horizon, 400 steps stand in."""
        later = np.zeros((self.states, len(self.counts)))
        for step in reversed(range(self.horizon)) if self.horizon else [0] * 400:
            q = self.rewards[step] + self.discount * self.transitions[step] @ later
            later = np.zeros_like(later)
            for state in range(self.states - 1):
                later[state] = stage_value(step, state, q[state])
        return self.initial @ later

    def legal_part(self, state, array):
        return array[np.ix_(*(legal[state] for legal in self.legal))]

    def nash_value(self):
        return self.backward(lambda _, state, q: highs_value(self.legal_part(state, q)[..., 0]))[0]

    def values(self, joint):
        return self.backward(lambda step, state, q: np.tensordot(joint[step, state], q, len(self.counts)))

    def best_deviation(self, joint, player, swap, against=None):
        """Tries, at every stage, every map from advice to actions: only the constant ones unless `swap`.

        With `against`, the deviator minimizes the return of that player, which is then the result.
        """

        @cache
        def changed_play(step, state):
            legal, count = np.flatnonzero(self.legal[player][state]), self.counts[player]
            maps = itertools.product(legal, repeat=count) if swap else [[action] * count for action in legal]
            advised = np.moveaxis(joint[step, state], player, -1)
            return np.array([np.moveaxis(advised @ np.eye(count)[list(each)], -1, player).ravel() for each in maps])

        paid, pick = (player, np.max) if against is None else (against, np.min)
        return self.backward(lambda step, state, q: pick(changed_play(step, state) @ q[..., paid].ravel()))[0]
