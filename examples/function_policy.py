"""The exact exploitability of a policy that lives outside Counterplay, such as a trained network.

Run this file, or: counterplay evaluate soccer examples/function_policy.py:network
"""

import numpy as np

import counterplay

GAME = counterplay.load("soccer")

# An untrained network stands in for yours: an embedding of the step and of the state, and a head for each seat.
rng = np.random.default_rng(0)
STEP_WEIGHTS = rng.normal(size=(GAME.horizon, 16))
STATE_WEIGHTS = rng.normal(size=(GAME.state_count, 16))
HEADS = [rng.normal(size=(16, actions)) / 4 for actions in GAME.action_counts]


def network(batch):
    """Probabilities [n, A]. The batch has what `counterplay.parallel_env` shows an agent, for n states at once."""
    steps, states = batch.observation.T
    logits = np.tanh(STEP_WEIGHTS[steps] + STATE_WEIGHTS[states]) @ HEADS[batch.seat]
    weights = np.exp(logits) * batch.action_mask
    return weights / weights.sum(axis=1, keepdims=True)


if __name__ == "__main__":
    print(f"Exploitability in self-play: {counterplay.evaluate(GAME, network).exploitability:.4f}")
    alone = counterplay.evaluate(GAME, network, player=0)
    print(f"As player 0 it is sure of {alone.worst_case:.4f}, which is {alone.shortfall:.4f} short of the value.")
    for weak in alone.weak_states[:3]:
        print(f"\nIt loses {weak.loss:.4f} here, where the opponent plays {weak.reply}:\n{GAME.render(weak.state)}")
