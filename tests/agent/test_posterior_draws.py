"""The draws come from p⁰(f)·exp(γV_f + ΣL), against exact sums and numerical integration."""

import numpy as np
import pytest
from posterior_support import learner, step_of
from support import ROOT

import counterplay
from counterplay.games.user_code import load_object

border = load_object(ROOT / "examples/smuggler.py", "border")
ROUTES = np.array([(0.9, 0.9), (0.8, 0.3), (0.4, 0.6), (0.2, 0.2)])
GRID = (np.arange(400) + 0.5) / 400


def crossings(game, seat=0):
    """Unwatched, the ford works twice in three tries, and the ridge fails its one."""
    return [step_of(game, 0, [0] * 4, [[0, 0, 0, 1], [1, 1, 1, 0]], [1, 1, 0, 0], [True] * 4, seat)]


def likelihood(ford, ridge):
    return ford**2 * (1 - ford) * (1 - ridge)


def value(ford, ridge):
    return ford * ridge / (ford + ridge)


def repeated(agent, draws, read):
    seen = []
    for _ in range(draws):
        agent._next_round()
        seen.append(read())
    return np.array(seen)


def assert_mean(draws, quantity, untilted, tilt):
    """The draws' mean is the tilted one, and the test could tell that from the untilted one."""
    error = 4 * np.std([each.mean() for each in np.array_split(draws, 20)], ddof=1) / np.sqrt(20)
    exact = np.average(quantity, weights=untilted * np.exp(tilt))
    assert draws.mean() == pytest.approx(exact, abs=error)
    assert abs(exact - np.average(quantity, weights=untilted)) > 1.5 * error


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(("preset", "eta"), [("tuned", 1), ("paper", 0.5)])
def test_a_finite_class_is_drawn_with_the_exact_frequencies(seat, preset, eta):
    game, candidates = border(horizon=1), [border(*each, horizon=1) for each in ROUTES]
    agent = learner(game, seat=seat, preset=preset, gamma=6, model=("finite", {"candidates": candidates}))
    agent.learn(crossings(game, seat))
    exact = likelihood(*ROUTES.T) ** eta * np.exp((-6 if seat else 6) * value(*ROUTES.T))
    exact /= exact.sum()
    drawn = [candidates.index(agent._draw_main(seat)[0]) for _ in range(3000)]
    assert np.bincount(drawn, minlength=4) / 3000 == pytest.approx(exact, abs=0.025)
    assert agent.figures()["effective_sample_size"] == pytest.approx(1 / (exact @ exact))


@pytest.mark.parametrize("exploiter", [0, 1])
def test_the_exploiters_draw_is_tilted_by_its_best_response(exploiter):
    game, candidates = border(horizon=1), [border(*each, horizon=1) for each in ROUTES]
    agent = learner(game, "posterior-self-play", gamma=6, model=("finite", {"candidates": candidates}))
    agent.learn(crossings(game))
    target = np.array([0.4, 0.6])
    earned = ROUTES * target if exploiter else ROUTES * target[::-1]  # by the route that is left unwatched, or taken
    exact = likelihood(*ROUTES.T) * np.exp(-6 * earned.min(axis=1) if exploiter else 6 * earned.max(axis=1))
    takes_ford = earned.argmin(axis=1) == 1 if exploiter else earned.argmax(axis=1) == 0
    played = []
    for _ in range(1500):
        agent._draw_exploiter(exploiter, candidates[0], target[None])
        played.append(agent._playing[exploiter].policy.probabilities[0, 0])
    exact /= exact.sum()
    assert np.mean(played) == pytest.approx(exact[takes_ford].sum(), abs=0.04)
    assert agent.figures()["effective_sample_size"] == pytest.approx(1 / (exact @ exact))


def test_a_users_class_of_two_parameters_matches_numerical_integration():
    game = border(horizon=1)
    agent = learner(game, gamma=10, model=f"{ROOT}/examples/smuggler.py:UnknownRoutes")
    agent.learn(crossings(game))
    ford, ridge = np.meshgrid(0.05 + 0.9 * GRID, 0.05 + 0.9 * GRID)
    drawn = repeated(agent, 300, lambda: agent.current_policy(0).probabilities[0, 0])
    assert_mean(drawn, ridge / (ford + ridge), likelihood(ford, ridge), 10 * value(ford, ridge))
    assert 0.3 < agent.figures()["acceptance_rate"] < 0.95


def coin(heads):
    """One step decides the state of the next, which pays 1 in state 1."""
    return counterplay.load(
        transitions=np.broadcast_to([1 - heads, heads], (2, 1, 1, 2)), rewards=[[[0]], [[1]]], initial=[1, 0], horizon=2
    )


KNOWN = {"rewards": [[[0]], [[1]]]}
KERNELS = np.broadcast_to(np.array([[0.1, 0.9], [0.8, 0.2]])[:, None, None, None], (2, 2, 1, 1, 2))


@pytest.mark.parametrize(
    ("model", "features", "heads", "prior"),
    [
        ("linear-mixture", {"kernels": KERNELS}, 0.2 + 0.7 * GRID, np.ones(400)),
        ("linear", {"features": np.ones((2, 1, 1, 1))}, GRID, (GRID * (1 - GRID)) ** -0.7),
        ("factored", {"sizes": [2], "parents": [[0, 0, 0]]}, GRID, (GRID * (1 - GRID)) ** -0.5),
    ],
)
def test_a_built_in_class_of_one_parameter_matches_numerical_integration(model, features, heads, prior):
    game = coin(0.5)
    agent = learner(game, gamma=4, eta=0.5, model=(model, {"features": features | KNOWN}))
    ends, idle = [1] * 4 + [0] * 6, np.zeros((2, 10))
    agent.learn([step_of(game, 0, [0] * 10, idle, [0] * 10, [0] * 10), step_of(game, 1, ends, idle, ends, [1] * 10)])
    drawn = np.array([agent._draw_main(0)[0].table.probability[1] for _ in range(400)])
    assert_mean(drawn, heads, prior * (heads**4 * (1 - heads) ** 6) ** 0.5, 4 * heads)


@pytest.mark.parametrize("seat", [0, 1])
def test_the_tabular_class_matches_numerical_integration(seat):
    """After 2 wins and 3 losses the chance of a win is Beta, with the extra outcome counting for the learner."""
    game = counterplay.load(
        next_states=[[[[0, 0]]]], next_probs=[[[[0.5, 0.5]]]], outcome_rewards=[[[[1, 0]]]], initial=[1], horizon=1
    )
    agent = learner(game, seat=seat, gamma=4, model="tabular:extra=0.5")
    agent.learn([step_of(game, 0, [0] * 5, np.zeros((2, 5)), [1, 1, 0, 0, 0], [True] * 5, seat)])
    # An unseen start is worth the same as an unseen reward, so the two Dirichlets combine on a grid.
    known, wins = np.meshgrid(GRID, GRID)
    density = known**4 * (1 - known) ** -0.5 * wins ** (1.5 - seat / 2) * (1 - wins) ** (2 + seat / 2)
    worth = known * wins + (1 - known) * (1 - seat)
    drawn = np.array([agent._draw_main(seat)[0].table.reward[-1, 0] for _ in range(800)])
    assert_mean(drawn, wins, density, (-4 if seat else 4) * worth)
