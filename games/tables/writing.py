"""Games and policies as tables that read back the same."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from counterplay.games.console import printable
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.storage import FORMAT_VERSION
from counterplay.games.tables.files import Row, write_sheet
from counterplay.games.tables.names import END_WORD, labels, state_labels
from counterplay.games.tables.players import player_labels
from counterplay.games.tables.policies import NOT_A_NUMBER, PLACES


def write_game_table(path: Path, game: Game) -> None:
    """States keep their indices by the order of the rows, and actions by the `actions` settings."""
    players, states = player_labels(game), state_labels(game)
    actions = [labels(game.named_actions(player)) for player in range(game.players)]
    rewards = game.paid_rewards
    paid = 1 if game.players == 2 and np.array_equal(rewards[:, 0], -rewards[:, 1]) else game.players
    header = [
        *["step"] * game.by_step,
        "state",
        *(f"{player} action" for player in players),
        "probability",
        "next state",
        *(f"{player} reward" for player in players[:paid]),
    ]
    head = [*_settings(game, players, states, actions, len(header)), [], header]
    body = _outcome_rows(game, states, actions, paid)
    write_sheet(path, "game", itertools.chain(head, body), len(head) + len(game.table.probability))


def write_policy_table(path: Path, game: Game, policy: Policy, player: int | None) -> None:
    """One player's policy is written wide, and a joint one long."""
    players, states = player_labels(game), state_labels(game)
    header = list(PLACES[policy.step is None :])
    head: list[Row] = [
        ["format version", FORMAT_VERSION],
        ["game", printable(game.name)],
        ["fingerprint", NOT_A_NUMBER + game.fingerprint],
    ]
    if player is None:
        header += [*(f"{name} action" for name in players), "probability"]
    else:
        header += labels(game.named_actions(player), PLACES)
        head.append(["player", players[player]])
    actions = [labels(game.named_actions(each)) for each in range(game.players)]

    def body() -> Iterator[Row]:
        for row, probabilities in enumerate(policy.probabilities):
            state = states[policy.state[row]]
            place: Row = [state] if policy.step is None else [policy.step.item(row), state]
            if player is not None:
                yield [*place, *probabilities.tolist()]
                continue
            for joint in np.argwhere(probabilities).tolist():
                yield [*place, *map(list.__getitem__, actions, joint), probabilities.item(*joint)]

    rows = int(np.count_nonzero(policy.probabilities)) if player is None else len(policy.state)
    write_sheet(path, "policy", itertools.chain(head, [[], header], body()), len(head) + 2 + rows)


def _settings(
    game: Game, players: list[str], states: list[str], actions: Sequence[list[str]], width: int
) -> Iterator[Row]:
    yield ["format version", FORMAT_VERSION]
    yield ["players", *players]
    for player, names in zip(players, actions, strict=True):
        for first in range(0, len(names), width - 2):
            yield ["actions", player, *names[first : first + width - 2]]
    yield ["horizon", game.horizon or "none"]
    if game.known_steps is not None and not game.by_step:
        yield ["max horizon", game.known_steps]
    yield ["discount", game.discount]
    for state in np.flatnonzero(game.initial):
        yield ["start", states[state], float(game.initial[state])]


def _outcome_rows(game: Game, states: list[str], actions: Sequence[list[str]], paid: int) -> Iterator[Row]:
    table = game.table
    successors = [*states, END_WORD]  # END indexes the last
    cell = 0
    for step, state in itertools.product(range(len(table.reward) // table.cell_start[-1]), range(game.state_count)):
        place: Row = [step, states[state]] if game.by_step else [states[state]]
        legal = [itertools.compress(names, mask[state]) for names, mask in zip(actions, game.legal, strict=True)]
        for joint in itertools.product(*legal):
            for outcome in range(table.outcome_start[cell], table.outcome_start[cell + 1]):
                reward = table.outcome_reward[outcome] if len(table.outcome_reward) else table.reward[cell]
                successor = successors[table.next_state[outcome]]
                yield [*place, *joint, table.probability.item(outcome), successor, *reward.tolist()[:paid]]
            cell += 1
