"""Feeds posterior learners by hand."""

import numpy as np

from counterplay.agent.interface import Step
from counterplay.agent.recipes import recipe_of
from counterplay.games.table import END
from counterplay.protocol.messages import View
from counterplay.server.sight import seating_of


def learner(game, spec="posterior", seat=0, **options):
    recipe = recipe_of(spec, **options)
    return recipe.build(seating_of(game, (0, 1) if recipe.kind.centralized else (seat,)), 0).agent


def step_of(game, step, states, moves, rewards, ended, seat=0):
    """`rewards` go to player 0."""
    states, moves, rewards = np.array(states, np.int32), np.array(moves, np.int32), np.array(rewards, float)
    legal = tuple(mask[states] for mask in game.legal)
    own = -rewards if seat else rewards
    return Step(View(step, states, legal[seat], legal), moves[seat], own, np.array(ended, bool), moves, own[None])


def uniform_batch(game, episodes, seed=0):
    """Episodes of uniform play, in a game whose rules do not vary by step."""
    rng, table, batch = np.random.default_rng(seed), game.table, []
    edges = np.concatenate([[0], table.probability.cumsum()])
    states = rng.choice(game.state_count, episodes, p=game.initial)
    while len(states):
        moves = [(rng.random(mask[states].shape) + mask[states]).argmax(axis=1) for mask in game.legal]
        first, second = (table.rank[states, player, moves[player]] for player in range(2))
        cells = table.cell_start[states] + first * table.legal_count[states, 1] + second
        outcomes = np.searchsorted(edges, cells + rng.random(len(cells))) - 1
        rewards = table.outcome_reward[outcomes, 0] if len(table.outcome_reward) else table.reward[cells, 0]
        ended = (table.next_state[outcomes] == END) | (len(batch) + 1 == game.horizon)
        batch.append(step_of(game, len(batch), states, moves, rewards, ended))
        states = table.next_state[outcomes][~ended]
    return batch
