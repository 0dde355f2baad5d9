import numpy as np
import pytest
from solver_oracles import Dense, matrix_game

import counterplay
from counterplay import InputError, Policy
from counterplay.solvers.function_policy import MAX_BATCH

SHAPES = [(3,), (2, 3), (3, 1), (2, 3, 2)]


def one_stage(probabilities):
    return Policy(None, np.array([0]), np.array([probabilities], float))


@pytest.mark.parametrize("horizon", [3, None])
@pytest.mark.parametrize(("seed", "counts"), list(enumerate(SHAPES)))
def test_independent_policies_against_brute_force(seed, counts, horizon):
    dense = Dense(seed, counts, horizon=horizon)
    tables = [dense.random_table(player) for player in range(len(counts))]
    joint = dense.product(tables)
    result = counterplay.evaluate(dense.game, [*map(dense.policy, tables)])
    values = dense.values(joint)
    gains = [dense.best_deviation(joint, player, swap=False) - value for player, value in enumerate(values)]
    assert result.values == pytest.approx(values, abs=1e-10)
    assert result.gains == pytest.approx(gains, abs=1e-10)
    assert result.nash_conv == pytest.approx(sum(gains))
    assert result.exploitability == pytest.approx(sum(gains) / len(counts))


@pytest.mark.parametrize("horizon", [3, None])
@pytest.mark.parametrize(("seed", "counts"), list(enumerate(SHAPES[1:] * 2)))
def test_joint_policies_against_brute_force(seed, counts, horizon):
    dense = Dense(seed, counts, horizon=horizon)
    joint = dense.random_table()
    result = counterplay.evaluate(dense.game, dense.policy(joint))
    values = dense.values(joint)
    deaf, hearing = (
        [dense.best_deviation(joint, player, swap) - value for player, value in enumerate(values)]
        for swap in (False, True)
    )
    assert result.values == pytest.approx(values, abs=1e-10)
    assert result.gains == pytest.approx(deaf, abs=1e-10)
    assert (result.cce_gap, result.ce_gap) == pytest.approx((max(0, *deaf), max(hearing)), abs=1e-10)
    assert result.nash_conv is None


def test_a_cce_that_is_no_ce():
    """From OpenSpiel's corr_dist_test.cc."""
    game = matrix_game([[1, 0], [0, 2], [-1, 1]], np.zeros((3, 2)))
    result = counterplay.evaluate(game, one_stage([[0.5, 0], [0, 0.25], [0, 0.25]]))
    assert (result.cce_gap, result.ce_gap) == (0, 0.25)


def test_shapleys_game():
    wins = np.roll(np.eye(3), 1, axis=1)
    result = counterplay.evaluate(matrix_game(wins, wins.T), one_stage((1 - np.eye(3)) / 6))
    assert [*result.values, result.ce_gap] == pytest.approx([0.5, 0.5, 0])
    weighted = matrix_game(wins * [[1], [2], [3]], wins.T)
    assert counterplay.evaluate(weighted, "uniform").ce_gap == pytest.approx(1 / 3)


def test_uniform_soccer():
    assert counterplay.evaluate("soccer:horizon=10", "uniform").nash_conv == pytest.approx(1.63915685, abs=1e-8)


def test_rewards_that_differ_by_outcome_all_count():
    game = counterplay.load(
        next_states=np.zeros((1, 1, 1, 2), int),
        next_probs=[[[[0.25, 0.75]]]],
        outcome_rewards=[[[[8, -2]]]],
        initial=[1],
        horizon=2,
    )
    assert counterplay.evaluate(game, "uniform").values == [1, -1]


@pytest.mark.parametrize("horizon", [3, None])
@pytest.mark.parametrize("zero_sum", [True, False])
@pytest.mark.parametrize("player", [0, 1])
def test_worst_case_and_its_parts(player, zero_sum, horizon):
    dense = Dense(4 + player, (3, 2), zero_sum=zero_sum, horizon=horizon)
    tables = [dense.random_table(each) for each in range(2)]
    policy = dense.policy(tables[player])
    result = counterplay.evaluate(dense.game, policy, player=player)
    worst = dense.best_deviation(dense.product(tables), 1 - player, swap=False, against=player)
    opposed = dense.arrays["rewards"][..., player] * (-1 if player else 1)
    assert result.worst_case == pytest.approx(worst)
    assert result.game_value == pytest.approx(counterplay.solve(dense.changed(rewards=opposed)).values[player])
    assert result.losses.sum() == pytest.approx(result.shortfall)
    assert result.shortfall > 0.01
    assert result.weak_states[0].loss == pytest.approx(result.losses.max())
    both = [result.best_response, policy] if player else [policy, result.best_response]
    assert counterplay.evaluate(dense.game, both).values[player] == pytest.approx(worst)


def test_the_one_bad_state_gets_the_blame():
    """Two rounds of matching pennies, with fair play in the first and always heads in the second."""
    transitions = np.zeros((2, 2, 2, 2))
    transitions[..., 1] = 1
    names = {"state_names": ["first", "second"], "action_names_1": ["heads", "tails"]}
    rewards = [[[1, -1], [-1, 1]]] * 2
    game = counterplay.load(transitions=transitions, rewards=rewards, initial=[1, 0], horizon=2, discount=0.5, **names)
    result = counterplay.evaluate(game, Policy(None, np.array([1]), np.array([[1.0, 0.0]])), player=0)
    [weak] = result.weak_states
    assert (weak.name, weak.step, weak.reply) == ("second", 1, "tails")
    assert (weak.loss, weak.visits) == pytest.approx((0.5, 0.5))
    assert result.unlisted == [1]


def test_an_equilibrium_has_no_weak_states():
    result = counterplay.evaluate("soccer", counterplay.solve("soccer").policies[1], player=1)
    assert result.shortfall < 1e-14
    assert result.weak_states == []


def test_a_function_is_evaluated_like_its_table():
    dense = Dense(0, (2, 3))
    tables = [dense.random_table(player) for player in range(2)]

    def function(seen):
        assert (seen.action_mask == dense.legal[seen.seat][seen.states]).all()
        return tables[seen.seat][*seen.observation.T]

    assert counterplay.evaluate(dense.game, function) == counterplay.evaluate(dense.game, [*map(dense.policy, tables)])


def test_a_function_gets_bounded_batches():
    game, sizes = counterplay.load("random:states=9000,actions=2,horizon=6"), []
    counterplay.evaluate(game, lambda seen: sizes.append(len(seen.states)) or seen.legal / 2, "uniform")
    assert max(sizes) == MAX_BATCH
    assert sum(sizes) == game.pairs.size


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda seen: seen.states, r"network: .*must return probabilities of shape \[2, 5\]"),
        (lambda seen: seen.legal * 0.5, "network: .*add up to 2.5"),
        (lambda seen: seen.legal * np.nan, "network: .*nan"),
        (lambda seen: 1 / 0, "network: at step 0: .*ZeroDivisionError"),
    ],
)
def test_a_bad_function_is_named(answer, message):
    def network(seen):
        return answer(seen)

    with pytest.raises(InputError, match=message):
        counterplay.evaluate("soccer", network)
