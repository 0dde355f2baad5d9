import numpy as np
import pandas as pd
import pytest
from support import quick_run

import counterplay
from counterplay.server.recorder import sample_stride


def uneven_game(seed, by_step):
    """Three players, illegal actions, a terminal state, two starts, a discount and rewards by outcome."""
    rng = np.random.default_rng(seed)
    grid = (3,) * by_step + (4, 2, 3, 2)
    return counterplay.load(
        transitions=rng.dirichlet(np.ones(4), size=grid),
        outcome_rewards=rng.normal(size=(*grid, 4, 3)),
        initial=[0.3, 0.7, 0, 0],
        terminal=[0, 0, 0, 1],
        legal_1=[[1, 0, 1], [0, 1, 1], [1, 1, 1], [1, 1, 1]],
        legal_2=[[0, 1], [1, 1], [0, 0], [1, 1]],
        by_step=by_step,
        horizon=3,
        discount=0.8,
    )


@pytest.mark.parametrize("by_step", [False, True])
def test_sampled_returns_agree_with_the_exact_values(by_step):
    game = uneven_game(1, by_step)
    result = quick_run(game, "uniform", episodes=400_000, report=False)
    assert result.scores == pytest.approx(counterplay.evaluate(game, "uniform").values, abs=0.01)


def test_outcomes_come_with_their_probabilities():
    transitions = np.broadcast_to([0.1, 0.0, 0.6, 0.3], (4, 1, 1, 4))
    game = counterplay.load(transitions=transitions, rewards=np.zeros((4, 1, 1)), initial=[0, 0.25, 0, 0.75], horizon=2)
    rows = pd.read_parquet(quick_run(game, "uniform", episodes=100_000, keep_episodes="all").out / "episodes")
    shares = pd.crosstab(rows.step, rows.state, normalize="index").to_numpy()
    assert shares == pytest.approx(np.array([[0, 0.25, 0, 0.75], [0.1, 0, 0.6, 0.3]]), abs=0.006)


@pytest.mark.parametrize("action", [-1, 5, 256, 2**32])
def test_an_illegal_action_stops_the_run(action):
    bot = counterplay.batched(lambda view: np.full(len(view.states), action))
    with pytest.raises(counterplay.RunError, match=r"seat 0: actions\[0\] .* the legal actions are 0 \(up\)"):
        quick_run("soccer", bot, episodes=10)


@pytest.mark.parametrize("answer", [None, [0.0, 1.0], [[0, 0]], [0]])
def test_a_wrong_kind_of_answer_stops_the_run(answer):
    with pytest.raises(counterplay.RunError, match=r"must return whole numbers of shape \[2\]"):
        quick_run("soccer", counterplay.batched(lambda view: answer), episodes=2)


def test_an_agent_cannot_reach_the_servers_arrays():
    class Vandal(counterplay.Agent):
        def act(self, view):
            view.states[:] = 0
            return np.full(len(view.states), 3)

        def observe(self, step):
            step.rewards[:] = 99

    class Honest(counterplay.Agent):
        def act(self, view):
            return np.full(len(view.states), 3)

    scores = [quick_run("soccer", [agent, "uniform"], episodes=500).scores for agent in (Vandal, Honest)]
    assert scores[0] == scores[1]


def test_the_stride_is_the_least_that_fits():
    assert [sample_stride(episodes, 10) for episodes in (0, 10, 11, 20, 21, 40, 41)] == [1, 1, 2, 2, 4, 4, 8]
