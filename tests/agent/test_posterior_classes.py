"""Each model class closes in on the truth, and refuses what it cannot model."""

import itertools

import numpy as np
import pytest
from posterior_support import learner, uniform_batch
from support import ROOT, quick_run

import counterplay
from counterplay import InputError, RunError
from counterplay.agent.player import Player
from counterplay.agent.posterior.counts import Counts
from counterplay.agent.posterior.evidence import Evidence
from counterplay.agent.posterior.experience import experience_of
from counterplay.agent.posterior.tabular import _rewards_that_earn
from counterplay.games.strategy import fit
from counterplay.solvers.evaluation import evaluate_strategies
from counterplay.solvers.nash import nash_value_iteration

SMUGGLER = f"{ROOT}/examples/smuggler.py"
CLASSES = [
    ("random:states=4,actions=2,horizon=3", "tabular"),
    ("lock", "finite"),
    ("linear-mixture:states=12,actions=2", "linear-mixture"),
    ("linear:states=12,actions=2", "linear"),
    ("factored:machines=3", "factored"),
    ("weakly-revealing", "hidden"),
    ("decodable", "hidden:states=2,stationary=true"),
    (f"{SMUGGLER}:border", f"{SMUGGLER}:UnknownRoutes"),
]


def value_error(agent, game):
    """How far drawn models are from the true value, and their Nash policies from safe, on average."""
    truth, errors = nash_value_iteration(game), []
    for _ in range(8):
        drawn, _ = agent._draw_main(0)
        played = fit(game, agent.current_policy(0), 0).strategy
        errors.append(
            abs(drawn.mean_at_start(nash_value_iteration(drawn).value) - game.mean_at_start(truth.value))
            + evaluate_strategies(game, [played, truth.strategies[1]]).nash_conv
        )
    return np.mean(errors)


@pytest.mark.parametrize(("name", "model"), CLASSES)
def test_the_posterior_closes_in_on_the_truth(name, model):
    game = counterplay.load(name)
    agent = learner(game, model=model, gamma=0)
    before = value_error(agent, game)
    for seed in range(40):
        agent.learn(uniform_batch(game, int(1.25**seed), seed))
    assert value_error(agent, game) < min(before / 8, 0.04)


@pytest.mark.parametrize("spec", ["posterior", "posterior-self-play"])
@pytest.mark.parametrize(("name", "model"), CLASSES)
def test_a_snapshot_continues_exactly_and_queries_change_nothing(name, model, spec):
    game = counterplay.load(name)
    first, second = (Player(each, each.rng) for each in [learner(game, spec, model=model) for _ in range(2)])
    for seed in range(3):
        first.agent.learn(uniform_batch(game, 5, seed))
    second.restore(first.snapshot())
    first.agent.policy(0), first.agent.figures()
    view = uniform_batch(game, 50)[0].view
    assert np.array_equal(first.agent.act(view), second.agent.act(view))
    for player in (first, second):
        player.agent.learn(uniform_batch(game, 5, 9))
    assert np.array_equal(first.agent.policy(0).probabilities, second.agent.policy(0).probabilities)
    np.testing.assert_equal(first.snapshot(), second.snapshot())


def hidden_rewards_game():
    rng = np.random.default_rng(1)
    return counterplay.load(
        transitions=rng.dirichlet([0.5, 0.5], size=(2, 2, 2)),
        emissions=[[0.8, 0.2], [0.3, 0.7]],
        rewards=[[[1, 0], [0, 1]], [[0, 1], [1, 1]]],
        initial=[0.5, 0.5],
        horizon=3,
    )


def test_the_hidden_class_learns_from_rewards_that_depend_on_the_state():
    game = hidden_rewards_game()
    result = quick_run(game, "posterior-self-play:model=hidden,gamma=0,growth=0.1", episodes=10_000)
    assert result.nash_conv < counterplay.evaluate(game, "uniform").nash_conv / 5


def test_the_hidden_likelihood_sums_over_every_prefix():
    game = counterplay.load("weakly-revealing")
    agent, batch = learner(game, model="hidden:states=2"), uniform_batch(game, 6)
    agent.learn(batch)
    start, moves, emissions = tables = agent.models.tables(agent.models.position)
    total = 0.0
    for episode, length in itertools.product(range(6), (1, 2, 3)):
        seen = [step.view.states[episode] % 3 for step in batch]
        joint = [2 * step.moves[0, episode] + step.moves[1, episode] for step in batch]
        chance = 0.0
        for path in itertools.product(range(2), repeat=length):
            shown = np.prod([emissions[h, path[h], seen[h]] for h in range(length)])
            chance += (
                start[path[0]] * shown * np.prod([moves[h, path[h], joint[h], path[h + 1]] for h in range(length - 1)])
            )
        total += np.log(chance)
    assert agent.models.likelihood(tables)[0] == pytest.approx(total)

    evidence = Evidence(agent.seating)
    evidence.add(experience_of(batch, agent.seating))
    paid = np.tile(game.table.reward[:12, 0], 3)
    assert evidence.log_likelihood(agent.models.game(tables, paid)) == pytest.approx(total)


@pytest.mark.parametrize(
    ("game", "model"),
    [
        (hidden_rewards_game(), "hidden"),
        ("decodable", "hidden:stationary=true"),
        ("linear:states=5", "linear"),
        ("linear-mixture:states=5", "linear-mixture"),
    ],
)
def test_the_expected_counts_are_the_gradient_of_the_likelihood(game, model):
    game = counterplay.load(game)
    agent = learner(game, model=model)
    agent.learn(uniform_batch(game, 20))
    models = agent.models
    nudge = 1e-6 * np.random.default_rng(0).standard_normal(len(models.position))
    up, down = (models._log_posterior(models._normalized(models.position + each))[0] for each in (nudge, -nudge))
    gradient = models._gradient(models.position, models._log_posterior(models.position)[1])
    assert (up - down) / 2 == pytest.approx(gradient @ nudge, rel=1e-4)


@pytest.mark.parametrize(("name", "model"), CLASSES)
def test_every_draw_is_a_valid_game(name, model):
    game = counterplay.load(name)
    agent = learner(game, model=model)
    for seed in range(3):
        drawn = agent._draw_main(0)[0]
        assert drawn.table.probability.min() >= 0 and drawn.initial.sum() == pytest.approx(1)
        assert np.add.reduceat(drawn.table.probability, drawn.table.outcome_start[:-1]) == pytest.approx(1)
        agent.learn(uniform_batch(game, 3, seed))


def test_parents_give_factors_their_own_distributions():
    """Two bits: the first copies the second, and the second takes player 0's action."""
    successors = np.array([[2 * (state % 2) + action for action in range(2)] for state in range(4)])
    game = counterplay.load(
        transitions=np.eye(4)[successors][:, :, None], rewards=np.zeros((4, 2, 1)), initial=[1, 0, 0, 0], horizon=3
    )
    agent = learner(game, model=("factored", {"features": {"sizes": [2, 2], "parents": [[0, 1, 0, 0], [0, 0, 1, 0]]}}))
    agent.learn(uniform_batch(game, 400))  # it sees no move out of the states 2 and 3
    assert agent.models.estimate(0).table.probability == pytest.approx(np.eye(4)[successors].ravel(), abs=0.02)


def test_counts_match_a_dictionary():
    rng, counts, expected = np.random.default_rng(0), Counts(), {}
    for _ in range(30):
        groups, values = rng.integers(8, size=6), rng.integers(-3, 3, size=6) / 2
        counts.add(groups, values)
        for pair in zip(groups, values, strict=True):
            expected[pair] = expected.get(pair, 0) + 1
    assert list(zip(zip(counts.groups, counts.values, strict=True), counts.counts, strict=True)) == sorted(
        expected.items()
    )


def test_the_extra_outcome_earns_the_best_return():
    assert _rewards_that_earn(np.array([1.0, 1, 1, 0]), 1).tolist() == [1, 0]
    assert _rewards_that_earn(np.array([3.5, 3, 2, 0]), 0.5).tolist() == [2, 2]
    assert _rewards_that_earn(np.array([2.0, 0]), 1).tolist() == [2, 0]


def test_features_come_from_a_file_and_leave_rewards_to_be_learned(cli):
    from counterplay.games.catalog.linear_mixture import features

    counterplay.export(counterplay.load("linear-mixture:states=4,actions=2"), "game.npz")
    np.savez("f.npz", kernels=features(4, 2, 4, 0)["kernels"])
    agent = "posterior-self-play:model=(linear-mixture:features=f.npz),growth=0.1"
    gap = cli("run", "game.npz", "--agent", agent, "--episodes", 1000, "--in-process", "--json").json["nash_conv"]
    assert gap < counterplay.evaluate("game.npz", "uniform").nash_conv / 5


def test_candidates_come_from_files(cli):
    for seed in range(3):
        counterplay.export(counterplay.load(f"random:states=3,seed={seed}"), f"model-{seed}.npz")
    for listed in ("model-*.npz", "model-0.npz+model-1.npz"):
        agent = f"posterior:model=(finite:candidates={listed})"
        result = cli("run", "model-1.npz", "--agent", agent, "--episodes", 5, "--in-process", "--json").json
        assert result["nash_conv"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("game", "model", "arrays", "words"),
    [
        ("random", "linaer", None, "did you mean 'linear'"),
        ("random", "linear", None, "features=FILE.npz"),
        ("random", "finite", None, "list the games"),
        ("random", "finite:candidates=soccer", None, "does not fit the game"),
        ("random", "finite:candidates=missing.npz", None, "no such file"),
        ("random", "hidden", None, "needs a partially observable game"),
        ("random", f"{SMUGGLER}:UnknownRoutes", None, "does not fit the game"),
        ("random", f"{SMUGGLER}:border", None, "must be a subclass"),
        ("random", "linear", {"features": np.ones((20, 5, 5, 2))}, r"features\[0, 0, 0\] is not a distribution"),
        ("random", "linear", {"features": np.ones((3, 5, 5, 1))}, "features has shape"),
        ("random", "linear", {"feature": np.ones((20, 5, 5, 1))}, "did you mean 'features'"),
        ("random", "linear", {"features": np.full((20, 5, 5, 1), np.nan)}, "finite real numbers"),
        ("random", "linear-mixture", {"kernels": -np.ones((1, 20, 5, 5, 20))}, "not a probability"),
        ("random", "factored", {"sizes": [3, 7], "parents": np.ones((2, 4))}, "multiply to the game's 20 states"),
        ("weakly-revealing", "hidden:states=1e6", None, "the limit is"),
        ("random:general_sum=true", "tabular", None, "zero-sum game; for this one try v-learning"),
    ],
)
def test_a_class_that_does_not_fit_is_refused_before_play(game, model, arrays, words, tmp_path):
    if arrays:
        np.savez("f.npz", **arrays)
        model += ":features=f.npz"
    with pytest.raises(InputError, match=words):
        quick_run(game, f"posterior:model=({model})", episodes=10, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("game", "model", "arrays"),
    [
        ("random", "finite:candidates=random:seed=1", None),
        ("random", "linear-mixture", {"kernels": np.broadcast_to(np.eye(20)[:, None, None], (1, 20, 5, 5, 20))}),
        ("lock:length=1", "linear", {"features": np.ones((2, 3, 3, 1))}),
        ("random:states=1,actions=2", f"{SMUGGLER}:UnknownRoutes", None),
    ],
)
def test_data_that_rule_out_every_model_end_the_run(game, model, arrays):
    if arrays:
        np.savez("f.npz", **arrays)
        model += ":features=f.npz"
    with pytest.raises(RunError, match="rule out every model"):
        quick_run(game, ["uniform", f"posterior:model=({model})"], episodes=100)
