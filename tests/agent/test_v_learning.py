import math

import numpy as np
import pytest
from support import ROOT, quick_run

import counterplay
from counterplay.agent import Step, View
from counterplay.agent.v_learning import VLearning
from counterplay.agent.v_learning.exp3 import Exp3
from counterplay.agent.v_learning.swap import VLearningSwap, stationary_distributions
from counterplay.agent.v_learning.visits import find_targets
from counterplay.server.sight import seating_of

LEARNERS = ["v-learning", "v-learning-swap", "v-learning:preset=paper", "v-learning-swap:preset=paper"]


def seated(kind, game, **options):
    return kind(seating_of(game, (0,)), np.random.default_rng(0), **options)


def one_state(horizon, others=2):
    """Two actions, and rewards between 0 and 1."""
    rewards = np.zeros((1, 2, others))
    rewards[0, 0, 0] = 1
    return counterplay.load(transitions=np.ones((1, 2, others, 1)), rewards=rewards, initial=[1.0], horizon=horizon)


def teach(agent, *moves):
    """One episode in state 0, given as an (action, reward) for each step."""
    batch = []
    for step, (action, reward) in enumerate(moves):
        view, rewards = View(step, np.zeros(1, np.int32), np.ones((1, 2), bool)), np.array([float(reward)])
        ended = np.array([step == len(moves) - 1])
        batch.append(Step(view, np.array([action], np.int32), rewards, ended, None, rewards[None]))
    agent.learn(batch)


def awkward(scale=1.0, shift=0.0, ends_early=True):
    """Unequal action sets, illegal actions, a discount, and rewards in the tens."""
    rng = np.random.default_rng(5)
    legal = [rng.random((6, count)) < 0.7 for count in (3, 4)]
    legal[0][:, 1] = legal[1][:, 2] = True
    return counterplay.load(
        transitions=rng.dirichlet(np.full(6, 0.5), (6, 3, 4)),
        rewards=rng.integers(-30, 60, (6, 3, 4)) * scale + shift,
        initial=[0.5, 0.5, 0, 0, 0, 0],
        terminal=(np.arange(6) == 5) & ends_early,
        legal_0=legal[0],
        legal_1=legal[1],
        horizon=4,
        discount=0.9,
    )


def softmin(*exponents):
    weights = np.exp(-np.array(exponents))
    return weights / weights.sum()


def test_the_paper_preset_matches_updates_worked_by_hand():
    agent = seated(VLearning, one_state(horizon=2), preset="paper", bonus=0.01)
    assert agent.pace.batch(10**9) == 1
    beta = [0.01 * math.sqrt(2**3 * 2 / t) for t in (1, 2)]
    eta = [math.sqrt(2 * math.log(2) / (2 * t)) for t in (1, 2)]

    # Step 0 uses the value that step 1 had before this episode: its cap, 1.
    teach(agent, (0, 0.5), (1, 0.25))
    first = [0.5 + 1 + beta[0], 0.25 + beta[0]]
    assert agent.tables.value[:2] == pytest.approx(first)
    losses = [(2 - 1.5) / 2 / (0.5 + eta[0]), (2 - 0.25) / 2 / (0.5 + eta[0])]
    held = np.array([softmin(eta[0] * losses[0], 0), softmin(0, eta[0] * losses[1])])
    assert agent.current_policy(0).probabilities == pytest.approx(held)

    # α₂ = 3/4, so the first visit has a third of the second's weight.
    teach(agent, (1, 0.0), (1, 1.0))
    second = [first[0] / 4 + 0.75 * (first[1] + beta[1]), first[1] / 4 + 0.75 * (1 + beta[1])]
    assert agent.tables.value[:2] == pytest.approx(second)
    again = [(2 - first[1]) / 2 / (held[0, 1] + eta[1]), (2 - 1) / 2 / (held[1, 1] + eta[1])]
    due = [softmin(eta[1] * losses[0] / 3, eta[1] * again[0]), softmin(0, eta[1] * (losses[1] / 3 + again[1]))]
    assert agent.current_policy(0).probabilities == pytest.approx(np.array(due))
    assert agent.policy(0).probabilities == pytest.approx(0.5 / 4 + 0.75 * held)


def test_the_value_is_capped_and_its_running_mean_is_not():
    agent = seated(VLearning, one_state(horizon=1), preset="paper", bonus=0.5)
    teach(agent, (0, 1))
    assert agent.tables.value[0] == 1
    teach(agent, (0, 0))
    assert agent.tables.value[0] == pytest.approx((1 + 0.5 * math.sqrt(2)) / 3 + 2 / 3 * 0.5)


def test_the_swap_paper_preset_matches_updates_worked_by_hand():
    agent = seated(VLearningSwap, one_state(horizon=1), preset="paper", bonus=0.01)
    eta = [math.sqrt(math.log(2) / t) for t in (1, 2)]
    teach(agent, (0, 0.25))
    assert agent.tables.value[0] == pytest.approx(0.25 + 0.01 * 2)
    loss = 0.5 * 0.75 / (0.5 + eta[0])
    held = softmin(eta[0] * loss, 0)
    assert agent.current_policy(0).probabilities[0] == pytest.approx(held)

    teach(agent, (1, 0.5))
    advice = [softmin(eta[1] * loss / 2, eta[1] * share * 0.5 / (held[1] + eta[1])) for share in held]
    flows = np.array([advice[1][0], advice[0][1]])
    assert agent.current_policy(0).probabilities[0] == pytest.approx(flows / flows.sum())


def test_exp3_matches_updates_worked_by_hand():
    agent = seated(Exp3, one_state(horizon=1), preset="paper")
    assert agent.pace.batch(10**9) == 1
    eta = [math.sqrt(math.log(2) / (2 * t)) for t in (1, 2)]
    teach(agent, (0, 0.25))
    held = softmin(eta[0] * 0.75 / (0.5 + eta[0]), 0)
    teach(agent, (1, 0.5))
    due = softmin(eta[1] * 0.75 / (0.5 + eta[0]), eta[1] * 0.5 / (held[1] + eta[1]))
    assert agent.current_policy(0).probabilities[0] == pytest.approx(due)
    assert agent.policy(0).probabilities[0] == pytest.approx((0.5 + held) / 2)
    assert agent.figures() == {"estimated_regret": pytest.approx(1.25 - min(0.75 / 0.5, 0.5 / held[1]))}


def test_stationary_distributions_are_fixed_points_over_the_legal_actions():
    rng = np.random.default_rng(0)
    legal = rng.random((50, 6)) < 0.6
    legal[np.arange(50), rng.integers(6, size=50)] = True
    chains = rng.random((50, 6, 6)) ** 20 * legal[:, None]
    chains /= chains.sum(axis=2, keepdims=True)
    found = stationary_distributions(chains, legal)
    assert found.sum(axis=1) == pytest.approx(1)
    assert not found[~legal].any()
    assert np.einsum("kb,kba->ka", found, chains) == pytest.approx(found, abs=1e-12)


def test_episodes_that_ended_get_no_later_value():
    ended, later = np.array([True, False, True, False, True]), np.array([1, 0], np.int32)
    targets = find_targets(np.arange(5.0), ended, later, np.array([10.0, 100.0]), 0.5)
    assert targets.tolist() == [0, 51, 2, 8, 4]


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_scale_and_shift_of_rewards_change_nothing(learner):
    plain, moved = (
        quick_run(awkward(*change, ends_early=False), learner, episodes=150, report=False)
        for change in ((1, 0), (1e-3, 7))
    )
    assert np.ptp(plain.policies[0].probabilities[0]) > 0
    for one, other in zip(plain.policies, moved.policies, strict=True):
        assert one.probabilities == pytest.approx(other.probabilities, abs=1e-6)


@pytest.mark.parametrize("learner", ["v-learning", "v-learning-swap"])
def test_it_learns_an_awkward_game(learner):
    game = awkward()
    result = quick_run(game, learner, episodes=1e5, report=False)
    assert result.nash_conv < counterplay.evaluate(game, "uniform").nash_conv / 10


@pytest.mark.parametrize("learner", [*LEARNERS, "exp3"])
def test_constant_rewards_leave_play_uniform(learner):
    game = counterplay.load(transitions=np.ones((1, 2, 1, 1)), rewards=np.full((1, 2, 1), 3.0), initial=[1], horizon=1)
    result = quick_run(game, learner, episodes=1 if "paper" in learner else 2000, report=False)
    assert result.policies[0].probabilities == pytest.approx(0.5, abs=0.1)
    assert result.policies[1].probabilities.tolist() == [[1]]


def test_it_learns_soccer():
    assert quick_run("soccer", episodes=1e6, report=False).nash_conv < 0.25


def test_only_the_swap_learner_finds_a_correlated_equilibrium_of_shapleys_game():
    plain, swap = (quick_run("shapley", name, episodes=2e5, report=False) for name in LEARNERS[:2])
    assert plain.cce_gap < 0.03 < plain.ce_gap
    assert swap.ce_gap < 0.02


def test_three_players_near_a_coarse_correlated_equilibrium():
    game = "random:players=3,states=10,min_actions=2,actions=4,horizon=4,seed=1"
    assert quick_run(game, episodes=2e6, report=False).cce_gap < 0.05


def play_batch(agent, seed, states=6, finish=True):
    """A made-up batch in a game shaped like `awkward`."""
    rng, batch, size = np.random.default_rng(seed), [], 40
    for step in range(4):
        view = View(step, rng.integers(states, size=size, dtype=np.int32), np.ones((size, 3), bool))
        ended, rewards = (rng.random(size) < 0.2) | (step == 3), rng.random(size) * 10
        batch.append(Step(view, agent.act(view), rewards, ended, None, rewards[None]))
        size -= ended.sum()
    agent.learn(batch) if finish else agent.drop()


def assert_same(one, other):
    assert one.keys() == other.keys()
    for name in one:
        np.testing.assert_array_equal(one[name], other[name], err_msg=name)


@pytest.mark.parametrize("kind", [VLearning, VLearningSwap])
@pytest.mark.parametrize("preset", ["tuned", "paper"])
def test_a_restored_learner_goes_on_identically(kind, preset):
    first, second = (seated(kind, awkward(), preset=preset, certify=True) for _ in range(2))
    for seed in range(3):
        play_batch(first, seed, states=3)
    second.restore({name: array.copy() for name, array in first.snapshot().items()})
    second.rng.bit_generator.state = first.rng.bit_generator.state
    for agent in first, second:
        for seed in range(3, 6):
            play_batch(agent, seed)
    assert_same(first.snapshot(), second.snapshot())


def test_a_voided_batch_leaves_no_trace():
    agent = seated(VLearning, awkward(), certify=True)
    play_batch(agent, 0, states=2)
    before = {name: array.copy() for name, array in agent.snapshot().items()}
    play_batch(agent, 1, finish=False)
    assert_same(before, agent.snapshot())


@pytest.mark.parametrize("kind", [VLearning, VLearningSwap])
def test_memory_does_not_grow_with_the_others_actions(kind):
    agents = [seated(kind, one_state(1, others)) for others in (2, 500)]
    for agent in agents:
        teach(agent, (0, 1))
    assert not agents[0].sees_others
    assert_same(*(agent.snapshot() for agent in agents))


def test_a_variant_needs_one_method():
    class AlwaysFirst(VLearning):
        def next_policy(self, visits):
            return np.eye(5)[np.zeros(len(visits.rows), int)]

    result = quick_run("random", [AlwaysFirst, "v-learning"], episodes=5000, report=False)
    assert result.policies[0].probabilities[0, 0] > 0.99


def test_exp3_learns_and_estimates_its_regret():
    episodes = 100_000
    result = quick_run("rock-paper-scissors:rock=3", "exp3", episodes=episodes, report=False)
    assert result.nash_conv < counterplay.evaluate("rock-paper-scissors:rock=3", "uniform").nash_conv / 10
    # The exact regrets of two players in a zero-sum game add up to the episodes times the gap of their averages.
    estimated = sum(each["estimated_regret"] for each in result.figures.values())
    assert 0.5 < estimated / (episodes * result.nash_conv) < 2


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("exp3", ["matrix games", "v-learning"]),
        ("v-learning:rate=0", ["rate is 0"]),
        ("v-learning:bonus=-1", ["bonus is -1"]),
        ("v-learning:value_power=0.5", ["value_power", "between 1"]),
        ("v-learning:certify=true,record_mb=1e9", ["record_mb"]),
        ("v-learning:preset=paper,damping=1", ["damping", "preset=paper"]),
        ("v-learning-swap:bonsu=1", ["did you mean 'bonus'"]),
    ],
)
def test_bad_options_are_refused(cli, spec, words):
    cli("run", "random", "--agent", spec, "--in-process").refused(*words)


def test_the_example_learner_learns():
    game = awkward()
    result = quick_run(game, f"{ROOT}/examples/my_learner.py:MyLearner", episodes=1e5, report=False)
    assert result.nash_conv < counterplay.evaluate(game, "uniform").nash_conv / 4
