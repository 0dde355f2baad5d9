"""A learner of your own: regret matching at each (step, state), on the returns that it samples.

counterplay run random --agent examples/my_learner.py:MyLearner --episodes 3e5
"""

import numpy as np

import counterplay


class MyLearner(counterplay.Agent):
    pace = counterplay.Pace(share=0.1, root=1.0)

    def __init__(self, seating, rng, exploration=0.05):
        super().__init__(seating, rng)
        self.exploration = exploration
        self.regrets = np.zeros((seating.horizon, seating.state_count, seating.action_count))
        self.total = np.zeros_like(self.regrets)  # the sum of the policies played

    def probabilities(self, view):
        uniform = view.legal / view.legal.sum(axis=1, keepdims=True)
        weights = self.regrets[view.step, view.states].clip(min=0) + 1e-12 * uniform
        return (1 - self.exploration) * weights / weights.sum(axis=1, keepdims=True) + self.exploration * uniform

    def act(self, view):
        edges = self.probabilities(view).cumsum(axis=1)
        return (edges > self.rng.random((len(edges), 1)) * edges[:, -1:]).argmax(axis=1)

    def learn(self, batch):
        later = np.empty(0)
        for step in reversed(batch):
            view, returns = step.view, step.rewards.copy()
            returns[~step.ended] += self.seating.discount * later
            played, later = self.probabilities(view), returns
            surprise = (returns - returns.mean())[:, None]
            taken = step.actions[:, None] == np.arange(self.seating.action_count)
            gains = np.divide(surprise, played, out=np.zeros_like(played), where=taken)
            np.add.at(self.regrets[view.step], view.states, (gains - surprise) * view.legal)
            np.add.at(self.total[view.step], view.states, played)

    def policy(self, seat):
        steps, states = self.total.any(axis=2).nonzero()
        total = self.total[steps, states]
        return counterplay.Policy(steps, states, total / total.sum(axis=1, keepdims=True))

    def snapshot(self):
        return {"regrets": self.regrets, "total": self.total}

    def restore(self, snapshot):
        self.regrets, self.total = snapshot["regrets"], snapshot["total"]
