"""optimistic-nash-vi, nash-q, minimax-q and q-learning."""

import math

import numpy as np
import pytest
from support import lines_of, quick_run

import counterplay
from counterplay.agent import Step, View
from counterplay.agent.action_values.stage_play import correlated_play, maximin
from counterplay.agent.recipes import recipe_of
from counterplay.server.sight import seating_of
from counterplay.solvers.mediator import make_mediator

OPTIMISTS = ["optimistic-nash-vi", "nash-q"]
SOLVERS = [*OPTIMISTS, "minimax-q"]
ALL = [*SOLVERS, "q-learning"]
MATRIX = [[0.7, 0.3], [0.4, 0.6]]
"""Worth ½. The row player's strategy is (⅓, ⅔), and the column player's (½, ½)."""


def seated(spec, states=1, horizon=1, discount=1.0, seat=0, **options):
    """A learner in a 2 × 2 game whose rewards lie between 0 and 1."""
    rewards = np.broadcast_to(np.eye(2), (states, 2, 2))
    transitions, initial = np.full((states, 2, 2, states), 1 / states), np.arange(states) == 0
    game = counterplay.load(
        transitions=transitions, rewards=rewards, initial=initial, horizon=horizon, discount=discount
    )
    recipe = recipe_of(spec, **options)
    return recipe.build(seating_of(game, (0, 1) if recipe.kind.centralized else (seat,)), 0).agent


def teach(agent, *steps, actions=2):
    """One episode, given as (state, row, column, player 0's reward) for each step, with so many `actions` legal."""
    batch, legal, seat = [], np.arange(2)[None] < actions, agent.seating.seat
    for step, (state, row, column, reward) in enumerate(steps):
        view = View(step, np.array([state], np.int32), legal, (legal, legal))
        moves, rewards = np.array([[row], [column]], np.int32), np.array([[reward], [-reward]], float)
        # A guest may hold a centralized learner's seat, and then its own actions are not the ones that were played.
        own = 1 - moves[seat] if agent.centralized else moves[seat]
        ended = np.array([step == len(steps) - 1])
        batch.append(Step(view, own, rewards[seat], ended, moves, rewards[list(agent.seating.seats)]))
    agent.learn(batch)


def teach_matrix(agent):
    for (row, column), reward in np.ndenumerate(MATRIX):
        teach(agent, (0, row, column, reward))


def band(agent):
    return agent.figures()["lower_value"], agent.figures()["upper_value"]


def awkward(scale=1.0, by_step=False, players=2):
    """Unequal action sets, illegal actions, two starts, early ends, a discount, and rewards in the tens."""
    rng = np.random.default_rng(7)
    counts = (3, 4, 2)[:players]
    grid = (*[4] * by_step, 6, *counts)
    legal = {f"legal_{i}": (rng.random((6, count)) < 0.7) | (np.arange(count) == 1) for i, count in enumerate(counts)}
    return counterplay.load(
        transitions=rng.dirichlet(np.full(6, 0.5), grid),
        rewards=rng.integers(-30, 60, grid if players == 2 else (*grid, players)) * scale,
        initial=[0.5, 0.5, 0, 0, 0, 0],
        terminal=np.arange(6) == 5,
        horizon=4,
        discount=0.9,
        by_step=by_step,
        **legal,
    )


def test_nash_vi_follows_the_papers_bonus():
    agent = seated("optimistic-nash-vi", states=2, horizon=2, preset="paper", bonus=0.01)
    teach(agent, (0, 0, 0, 0.5), (0, 0, 0, 0.8), actions=1)
    teach(agent, (0, 0, 0, 0.5), (1, 0, 0, 0.2), actions=1)
    # At the last step β = c·H²S = 0.08, so V̄ = (0.88, 0.28) and V̲ = (0.72, 0.12). Their middles vary by 0.09.
    beta = 0.01 * (math.sqrt(0.09 / 2) + 8 / 2) + 0.01 / 2 * 0.16
    assert band(agent) == pytest.approx((0.5 + 0.42 - beta, 0.5 + 0.58 + beta))


def test_nash_vi_answers_with_the_papers_tightest_plan():
    agent = seated("optimistic-nash-vi", preset="paper", bonus=0.1)
    teach_matrix(agent)
    rng, tightest, changes = np.random.default_rng(0), np.ptp(band(agent)), []
    for episode, (row, column) in enumerate(rng.integers(2, size=(100, 2))):
        before = agent.joint_policy().probabilities
        teach(agent, (0, row, column, MATRIX[row][column] + rng.uniform(-0.3, 0.3) * (episode > 80)))
        changes.append(not np.array_equal(agent.joint_policy().probabilities, before))
        assert changes[-1] == (np.ptp(band(agent)) <= tightest)
        tightest = min(tightest, np.ptp(band(agent)))
    assert any(changes) and not all(changes)


def test_nash_vi_does_not_take_the_horizon_for_an_end():
    agent = seated("optimistic-nash-vi", horizon=2, bonus=0.0)
    teach(agent, (0, 0, 0, 0.5), (0, 0, 0, 0.5), actions=1)
    assert band(agent) == pytest.approx((1, 1))


def test_nash_q_follows_the_papers_update():
    agent = seated("nash-q", horizon=2, discount=0.5, preset="paper", bonus=0.1 / 2**1.5)
    teach(agent, (0, 0, 0, 0.5), (0, 0, 0, 0.4), actions=1)
    assert band(agent) == pytest.approx((0.5 + 0.5 * 0 - 0.1, 0.5 + 0.5 * 1 + 0.1))
    teach(agent, (0, 0, 0, 0.3), (0, 0, 0, 0.6), actions=1)
    alpha, beta = 3 / 4, 0.1 / math.sqrt(2)
    lower = (1 - alpha) * 0.4 + alpha * (0.3 + 0.5 * 0.3 - beta)
    upper = (1 - alpha) * 1.1 + alpha * (0.3 + 0.5 * 0.5 + beta)
    assert band(agent) == pytest.approx((lower, upper))


@pytest.mark.parametrize("spec", OPTIMISTS)
def test_the_papers_play_an_equilibrium_of_the_bounds(spec):
    agent = seated(spec, preset="paper", bonus=0.1)
    assert band(agent) == (0, 1)
    teach_matrix(agent)
    assert band(agent) == pytest.approx((0.4, 0.6))
    assert agent.policy(0).probabilities[0] == pytest.approx([1 / 3, 2 / 3])
    assert agent.policy(1).probabilities[0] == pytest.approx([1 / 2, 1 / 2])


@pytest.mark.parametrize(("seat", "strategy"), [(0, [1 / 3, 2 / 3]), (1, [1 / 2, 1 / 2])])
def test_minimax_q_plays_the_maximin_and_explores(seat, strategy):
    agent = seated("minimax-q", preset="paper", seat=seat)
    teach_matrix(agent)
    assert agent.policy(seat).probabilities[0] == pytest.approx(strategy, abs=1e-4)
    assert agent.current_policy(seat).probabilities[0] == pytest.approx(0.8 * np.array(strategy) + 0.1, abs=1e-4)


@pytest.mark.parametrize("spec", ["minimax-q", "q-learning"])
def test_the_baselines_follow_the_papers_update(spec):
    agent = seated(spec, horizon=2, discount=0.5, preset="paper")
    agent.restore(agent.snapshot() | {"steps": np.array(500_000)})  # halfway down to 0.01, so α = 0.1
    teach(agent, (0, 0, 0, 0.5), (0, 0, 0, 0.4), actions=1)
    assert agent.snapshot()["value"] == pytest.approx([0.9 * 1.5 + 0.1 * (0.5 + 0.5), 0.9 + 0.1 * 0.4], abs=1e-5)
    teach(agent, (0, 0, 0, 0.3), (0, 0, 0, 0.6), actions=1)
    assert agent.snapshot()["value"] == pytest.approx([0.9 * 1.45 + 0.1 * (0.3 + 0.47), 0.9 * 0.94 + 0.06], abs=1e-5)


def test_stage_play_keeps_to_legal_actions_and_leaves_no_gain():
    rng = np.random.default_rng(0)
    masks = [(rng.random((200, count)) < 0.6) | (np.arange(count) == 1) for count in (3, 4)]
    legal = masks[0][:, :, None] & masks[1][:, None, :]
    q = rng.integers(3, size=(200, 3, 4, 2)).astype(float)  # with many ties
    choices = np.stack([mask.sum(axis=1) for mask in masks], axis=1)
    joint = correlated_play(q.reshape(200, 12, 2), legal.reshape(200, 12), choices, make_mediator((3, 4)))
    joint = joint.reshape(legal.shape)
    assert not joint[~legal].any() and joint.sum(axis=(1, 2)) == pytest.approx(1)
    for player, deviation in enumerate(["nxb,nab->na", "nax,nab->nb"]):
        gains = np.einsum(deviation, joint, q[..., player]) - (joint * q[..., player]).sum(axis=(1, 2))[:, None]
        assert gains[masks[player]].max() < 1e-9

    rows, value = maximin(q[..., 0], legal)
    columns, _ = maximin(-q[..., 0].swapaxes(1, 2), legal.swapaxes(1, 2))
    assert not rows[~masks[0]].any()
    assert (np.einsum("na,nab->nb", rows, q[..., 0]) - value[:, None])[masks[1]].min() > -1e-9
    assert (np.einsum("nb,nab->na", columns, q[..., 0]) - value[:, None])[masks[0]].max() < 1e-9


@pytest.mark.parametrize("by_step", [False, True])
@pytest.mark.parametrize("spec", SOLVERS)
def test_an_awkward_game_is_learned(spec, by_step):
    game = awkward(by_step=by_step)
    result = quick_run(game, spec, episodes=30_000, report=False)
    assert result.nash_conv < counterplay.evaluate(game, "uniform").nash_conv / 50
    if spec in OPTIMISTS:
        bands = [line["figures"]["agent-0"] for line in lines_of(result.out)]
        assert all(each["lower_value"] <= result.game_values[0] <= each["upper_value"] for each in bands)
        first, last = (each["upper_value"] - each["lower_value"] for each in (bands[0], bands[-1]))
        assert last < first / 25


@pytest.mark.parametrize("spec", [*ALL, *(f"{spec}:preset=paper" for spec in ALL)])
def test_the_scale_of_the_rewards_changes_nothing(spec):
    small, large = (quick_run(awkward(scale), spec, episodes=60, report=False) for scale in (2.0**-20, 2.0**20))
    assert large.nash_conv == pytest.approx(small.nash_conv * 2.0**40)
    assert large.scores[0] == pytest.approx(small.scores[0] * 2.0**40)


@pytest.mark.parametrize("spec", ["optimistic-nash-vi", "optimistic-nash-vi:preset=paper,bonus=0.01", "q-learning"])
def test_one_player_finds_the_far_reward_of_a_chain(spec):
    """Going left pays 0.05 and leads back to the start. Going right five times, which can slip, pays 1 a step."""
    transitions, rewards = np.zeros((5, 2, 5)), np.zeros((5, 2, 1))
    transitions[:, 0, 0], rewards[:, 0], rewards[4, 1] = 1, 0.05, 1
    for state in range(5):
        transitions[state, 1, state] += 0.1
        transitions[state, 1, min(state + 1, 4)] += 0.9
    best = np.zeros(5)
    for _ in range(7):
        best = (rewards[..., 0] + transitions @ best).max(axis=1)
    game = counterplay.load(transitions=transitions, rewards=rewards, initial=np.arange(5) == 0, horizon=7)
    result = quick_run(game, spec, episodes=500, report=False)
    assert result.values[0] == pytest.approx(best[0], abs=0.01)


@pytest.mark.parametrize(
    ("game", "equilibrium"), [("shapley", "cce"), ("shapley", "ce"), (awkward(1 / 90, players=3), "cce")]
)
def test_nash_vi_finds_a_correlated_equilibrium(game, equilibrium):
    result = quick_run(game, f"optimistic-nash-vi:equilibrium={equilibrium}", episodes=10_000, report=False)
    assert getattr(result, f"{equilibrium}_gap") < 0.01
    figures = result.figures["agent-0"]
    assert figures["lower_value"] <= result.values[0] <= figures["upper_value"] < figures["lower_value"] + 0.2


@pytest.mark.parametrize("spec", OPTIMISTS)
def test_a_few_lucky_rewards_do_not_end_the_search(spec):
    """Player 0 wins a coin toss, which the last of each player's 20 actions tilts its way."""
    chances = 0.5 + 0.2 * np.subtract.outer(*np.eye(20)[[-1, -1]])
    probabilities = np.stack([chances, 1 - chances], axis=-1)[None]
    game = counterplay.load(
        next_states=np.zeros(probabilities.shape, int),
        next_probs=probabilities,
        outcome_rewards=np.broadcast_to([1.0, 0.0], probabilities.shape),
        initial=[1.0],
        horizon=1,
    )
    assert quick_run(game, spec, episodes=20_000, report=False).nash_conv < 0.02


def test_q_learning_stays_exploitable_where_minimax_q_does_not():
    game = "rock-paper-scissors:rock=3"
    assert quick_run(game, "q-learning", episodes=20_000, report=False).nash_conv >= 2
    assert quick_run(game, "minimax-q", episodes=2_000, report=False).nash_conv < 1e-9


@pytest.mark.parametrize(
    ("game", "spec", "words"),
    [
        ("shapley", "nash-q", ["general-sum", "optimistic-nash-vi"]),
        ("public-goods:players=3", "minimax-q", ["3 players", "v-learning"]),
        (
            "random:players=2,actions=500,states=1,successors=1,horizon=1",
            "optimistic-nash-vi",
            ["250,000", "v-learning"],
        ),
        ("soccer", "nash-q:max_size=1e5", ["100,000", "max_size"]),
        ("soccer", "minimax-q:max_size=1e5", ["100,000", "max_size"]),
        ("soccer", "nash-q:bonus=-1", ["bonus", "negative"]),
        ("soccer", "q-learning:explore=2", ["explore", "between 0 and 1"]),
    ],
)
def test_a_learner_that_does_not_fit_is_refused(cli, game, spec, words):
    cli("run", game, "--agent", spec, "--in-process").refused(*words)
