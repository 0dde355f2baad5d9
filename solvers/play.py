"""What all the players do together, in the one form that kernels read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.games.kernels import inlined
from counterplay.games.model import Game
from counterplay.games.table import Table
from counterplay.games.types import Floats, Ints


class Play(NamedTuple):
    """Independent strategies, or a joint one, with a row for each reachable pair."""

    probabilities: Floats
    """[N, A₁ + … + Aₘ], the strategies side by side; or [N, A₁ · … · Aₘ] if joint."""
    action_counts: Ints
    joint: bool


def independent_play(game: Game, strategies: Sequence[Floats]) -> Play:
    side_by_side = np.ascontiguousarray(np.concatenate(strategies, axis=1, dtype=np.float64))
    return Play(side_by_side, np.array(game.action_counts), False)


def joint_play(game: Game, strategy: Floats) -> Play:
    flat = np.require(strategy.reshape(len(strategy), -1), np.float64, ["C", "W"])
    return Play(flat, np.array(game.action_counts), True)


def one_hot(actions: Ints, count: int) -> Floats:
    """The strategy that plays `actions` for certain."""
    return np.asarray(actions[..., None] == np.arange(count), np.float64)


def deviated(play: Play, player: int, action: Ints) -> Play:
    """`play` once `player` has switched to `action`: [N], or [N, A] with an action for each advice."""
    counts, rows = play.action_counts, len(action)
    chosen = one_hot(action, counts[player])
    if not play.joint:
        probabilities, first = play.probabilities.copy(), counts[:player].sum()
        probabilities[:, first : first + counts[player]] = chosen
        return play._replace(probabilities=probabilities)
    advised = play.probabilities.reshape(rows, counts[:player].prod(), counts[player], -1)
    played = np.einsum("niaj,nab->nibj", advised, chosen.reshape(rows, -1, counts[player]), order="C")
    return play._replace(probabilities=played.reshape(rows, -1))


def most_cells(game: Game) -> int:
    """The most joint legal actions in any state."""
    return int(np.diff(game.table.cell_start).max())


@inlined
def cell_chances(table: Table, play: Play, row: int, state: int, chances: Floats) -> None:
    """Fill `chances` with the probability of each cell of `state`, the state of pair `row`."""
    chances[0], size, offset = 1.0 - play.joint, 1, 0
    for player in range(len(play.action_counts)):
        actions, legal = play.action_counts[player], table.legal_count[state, player]
        # Each entry splits into one for each legal action. In joint play it holds a column of the policy, for now.
        for i in range(size - 1, -1, -1):
            so_far = chances[i]
            for action in range(actions):
                rank = table.rank[state, player, action]
                if rank >= 0 and play.joint:
                    chances[i * legal + rank] = so_far * actions + action
                elif rank >= 0:
                    chances[i * legal + rank] = so_far * play.probabilities[row, offset + action]
        size, offset = size * legal, offset + actions
    if play.joint:
        for cell in range(size):
            chances[cell] = play.probabilities[row, int(chances[cell])]


@inlined
def cells_apart(table: Table, state: int, player: int) -> int:
    """How far apart two cells lie that differ by one in the rank of `player`'s action."""
    stride = 1
    for other in range(player + 1, table.legal_count.shape[1]):
        stride *= table.legal_count[state, other]
    return stride
