"""The PettingZoo environment: its own conformance tests, and returns against exact values."""

import numpy as np
import pytest

import counterplay
from counterplay import InputError

conformance = pytest.importorskip("pettingzoo.test")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ("soccer:rows=2,columns=3", {}),
        ("goofspiel:cards=3", {}),
        ("public-goods:players=4", {}),
        ("random:players=1", {}),
        ("big-match", {"horizon": "inf", "discount": 0.9, "max_steps": 20}),
    ],
)
def test_pettingzoos_own_checks(game, settings):
    conformance.parallel_api_test(counterplay.parallel_env(game, **settings), num_cycles=50)
    conformance.parallel_seed_test(lambda: counterplay.parallel_env(game, **settings), num_cycles=50)


def by_step_game():
    rng = np.random.default_rng(0)
    return counterplay.load(
        transitions=rng.dirichlet(np.ones(3), (2, 3, 2, 3)),
        rewards=rng.random((2, 3, 2, 3, 2)) * np.array([1, 5]).reshape(2, 1, 1, 1, 1),
        initial=[0.2, 0, 0.8],
        by_step=True,
    )


@pytest.mark.parametrize("make", [lambda: "jamming:horizon=2", lambda: "inspection:fine=5", by_step_game])
def test_masked_uniform_play_earns_its_exact_value(make):
    env, rng = counterplay.parallel_env(make()), np.random.default_rng(0)
    returns = np.zeros((1500, 2))
    for episode, earned in enumerate(returns):
        seen, _ = env.reset(seed=episode)
        while env.agents:
            actions = {agent: rng.choice(np.flatnonzero(seen[agent]["action_mask"])) for agent in env.agents}
            seen, rewards, _, _, infos = env.step(actions)
            earned += list(rewards.values())
            assert not any(infos.values())
        assert env.observation_space("player_0").contains(seen["player_0"])
    error = returns.mean(axis=0) - counterplay.evaluate(env.game, "uniform").values
    assert (np.abs(error) < 4 * returns.std(axis=0) / np.sqrt(len(returns))).all()


def test_the_horizon_terminates_and_max_steps_truncates():
    for settings, flags in (({}, [True, False]), ({"horizon": 2, "max_steps": 1}, [False, True])):
        env = counterplay.parallel_env("matching-pennies:heads=3", **settings)
        env.reset()
        _, rewards, terminated, truncated, _ = env.step({"player_0": 0, "player_1": 0})
        assert rewards == {"player_0": 3, "player_1": -3}
        assert [terminated["player_0"], truncated["player_0"], env.agents] == [*flags, []]
        with pytest.raises(InputError, match="call reset"):
            env.step({})


def test_wrong_actions():
    env = counterplay.parallel_env("big-match", render_mode="ansi")
    seen, _ = env.reset(seed=0)
    assert (seen["player_0"]["action_mask"].tolist(), env.render()) == ([1, 1, 0], "open")
    for actions in ({"player_0": 0}, {"player_0": 0, "player_1": -1}, {"player_0": 0, "player_1": 0.5}):
        with pytest.raises(InputError, match="player_1 needs an action from 0 to 2"):
            env.step(actions)
    with pytest.raises(InputError, match="player_0 played action 2, which is illegal in state open"):
        env.step({"player_0": 2, "player_1": 0})
    assert {env.action_space("player_0").sample() for _ in range(60)} == {0, 1}
    env = counterplay.parallel_env("big-match", replace_illegal=True)
    env.reset()
    assert env.step({"player_0": 2, "player_1": 0})[-1] == {"player_0": {"illegal_action": True}, "player_1": {}}
