"""The two posterior learners in whole runs, and the regrets that the coordinator adds up."""

import json
from pathlib import Path

import numpy as np
import pytest
from posterior_support import learner, uniform_batch
from support import quick_run

import counterplay

LEARNERS = ["posterior", "posterior-self-play"]
PAYOFF = np.array([[3.0, -1.0], [-2.0, 1.0]])
"""Worth 1/7. The row player's equilibrium is (3, 4)/7, and the column player's (2, 5)/7."""


def matrix(shift=0.0):
    return counterplay.load(
        transitions=np.ones((1, 2, 2, 1)), rewards=np.stack([PAYOFF, shift - PAYOFF], -1)[None], initial=[1], horizon=1
    )


def lines_of(folder):
    return [json.loads(line) for line in (Path(folder) / "metrics.jsonl").read_text().splitlines()]


class Stubborn(counterplay.Agent):
    """Always plays action 0, and asks for its regret."""

    regret = "adversarial"

    def act(self, view):
        return np.zeros((2, len(view.states)) if self.centralized else len(view.states), int)

    def current_policy(self, seat):
        return counterplay.Policy(None, np.array([0]), np.array([[1.0, 0.0]]))


class StubbornPair(Stubborn):
    centralized, regret = True, "self-play"


class Secretive(counterplay.Agent):
    def act(self, view):
        return np.ones(len(view.states), int)


@pytest.mark.parametrize("shift", [0.0, 2.0])
@pytest.mark.parametrize(
    ("agents", "each_episode"),
    [
        ([Stubborn, "best-response"], 1 / 7 + 1),
        ([Stubborn, "uniform"], 1 / 7 - 1),
        ([Stubborn, "nash"], 0),
        (["best-response", Stubborn], 3 - 1 / 7),
        ([StubbornPair], 3 + 1),
    ],
)
def test_regret_by_hand(agents, each_episode, shift):
    assert quick_run(matrix(shift), agents, episodes=500).regret == pytest.approx(500 * each_episode, abs=1e-9)


def test_against_an_unknown_policy_there_is_only_the_realized_regret():
    result = quick_run(matrix(), [Stubborn, Secretive], episodes=70)
    assert result.regret is None
    assert result.realized_regret == pytest.approx(70 * (1 / 7 + 1))


@pytest.mark.parametrize("agent", LEARNERS)
def test_the_default_learns_a_random_game(agent, cli):
    result = cli(
        "run", "random:seed=7", "--agent", agent, "--episodes", "1e4", "--in-process", "--seed", 0, "--json"
    ).json
    assert result["nash_conv"] < 0.03
    last = lines_of(result["out"])[-1]
    assert last["regret"] == result["regret"] is not None
    assert 0 < last["figures"]["agent-0"]["acceptance_rate"] <= 1


@pytest.mark.parametrize("seat", [0, 1])
def test_regret_against_a_best_response_grows_slowly_in_either_seat(seat):
    agents = ["posterior:growth=0.05", "best-response"][:: 1 - 2 * seat]
    early, late = (quick_run("random:states=5,actions=3", agents, episodes=n).regret for n in (1000, 10_000))
    assert 0 < early < late < early * 10**0.6


@pytest.mark.parametrize("agent", LEARNERS)
def test_awkward_games(agent):
    """Rules that vary by step, illegal actions, an early end, a discount, a constant sum, and nothing at stake."""
    rng = np.random.default_rng(0)
    rewards = rng.random((3, 4, 3, 2))
    game = counterplay.load(
        transitions=rng.dirichlet(np.ones(4), size=(3, 4, 3, 2)),
        rewards=rewards,
        initial=[0.5, 0.5, 0, 0],
        terminal=[0, 0, 0, 1],
        legal_0=[[0, 1, 1], [1, 0, 1], [0, 0, 1], [1, 1, 1]],
        legal_1=[[1, 1], [0, 1], [1, 1], [1, 1]],
        by_step=True,
        discount=0.9,
    )
    assert quick_run(game, f"{agent}:growth=0.05", episodes=5000).nash_conv < 0.02
    assert quick_run(matrix(shift=1), agent, episodes=100).nash_conv < 0.05
    flat = counterplay.load(transitions=np.ones((1, 2, 2, 1)), rewards=np.ones((1, 2, 2)), initial=[1], horizon=2)
    assert quick_run(flat, agent, episodes=10).nash_conv == 0


@pytest.mark.parametrize("agent", LEARNERS)
def test_the_scale_of_the_rewards_does_not_matter(agent):
    def gap(scale, shift):
        rng = np.random.default_rng(0)
        game = counterplay.load(
            transitions=rng.dirichlet(np.ones(4), size=(4, 3, 3)),
            rewards=scale * rng.random((4, 3, 3)) + shift,
            initial=[1, 0, 0, 0],
            horizon=3,
        )
        return quick_run(game, f"{agent}:growth=0.1", episodes=2000).nash_conv / scale

    assert gap(2.0**-30, 0) == pytest.approx(gap(2.0**30, 0), rel=1e-6)
    assert gap(1, -1000) < 0.03


@pytest.mark.parametrize("agent", LEARNERS)
def test_the_paper_preset_draws_each_episode_and_answers_with_its_latest_policy(agent):
    game = counterplay.load("random:states=3,actions=2")
    paper = learner(game, agent, preset="paper")
    paper.learn(uniform_batch(game, 30))
    assert paper.pace.batch(10**6) == 1 and paper.models.eta == 0.5
    assert paper.policy(0) is paper.current_policy(0)


def test_memory_is_flat_in_the_episodes():
    game = counterplay.load("random:states=3,actions=2")
    agent, sizes = learner(game), []
    for episodes in (2000, 20_000):
        agent.learn(uniform_batch(game, episodes))
        sizes.append(sum(array.nbytes for array in agent.snapshot().values()))
    assert sizes[1] <= 1.05 * sizes[0]


def test_a_resumed_run_ends_like_a_calm_one():
    calm = quick_run("random:states=4", "posterior-self-play", episodes=90)
    quick_run("random:states=4", "posterior-self-play", episodes=45, out="cut")
    resumed = counterplay.resume("cut", episodes=90, progress=False)
    assert (resumed.nash_conv, resumed.regret) == (calm.nash_conv, calm.regret)


def test_when_every_model_is_ruled_out_the_results_are_kept(cli):
    def game(rare):
        return counterplay.load(
            next_states=np.zeros((1, 2, 2, 2), int),
            next_probs=np.broadcast_to([1 - rare, rare], (1, 2, 2, 2)),
            outcome_rewards=PAYOFF[None, :, :, None] + [0, 1],
            initial=[1],
            horizon=1,
        )

    counterplay.export(game(0.005), "true.npz")
    counterplay.export(game(0), "model.npz")
    agent = "posterior:model=(finite:candidates=model.npz)"
    finished = cli("run", "true.npz", "--agent", agent, "--in-process", "--seed", 1, "--out", "run")
    assert finished.status == 1 and "rule out every model" in finished.err and "Traceback" not in finished.err
    assert lines_of("run")[-1]["nash_conv"] == pytest.approx(0, abs=1e-9)
    assert counterplay.evaluate("true.npz", "run/policy-0.npz", "run/policy-1.npz").nash_conv < 1e-9


def test_over_ray_a_class_from_files_learns_as_it_does_in_process(shared_ray):
    from counterplay.games.catalog.linear import features

    np.savez("f.npz", **features(6, 4, 4, 0))
    agents = ["posterior:model=(linear:features=f.npz)", "v-learning"]
    near, far = (quick_run("linear:states=6", agents, episodes=30, in_process=each) for each in (True, False))
    assert (far.nash_conv, far.regret) == (near.nash_conv, near.regret)
