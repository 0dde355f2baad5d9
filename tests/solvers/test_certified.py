import itertools
from collections import defaultdict

import numpy as np
import pytest
from support import quick_run

import counterplay
from counterplay.games.storage import read_arrays, write_arrays
from counterplay.solvers.history import read_histories

RECORDING = "v-learning:certify=true"


class Tiny:
    """Two steps, two states and 2 × 3 actions, with everything enumerated from the definition."""

    def __init__(self, seed, agent, episodes, zero_sum=False):
        rng = np.random.default_rng(seed)
        self.moves, self.rewards = rng.dirichlet([0.5, 0.5], (2, 2, 3)), rng.random((2, 2, 3, 2))
        if zero_sum:
            self.rewards[..., 1] = -self.rewards[..., 0]
        self.start, self.discount = np.array([0.7, 0.3]), 0.9
        self.game = counterplay.load(
            transitions=self.moves, rewards=self.rewards, initial=self.start, horizon=2, discount=self.discount
        )
        self.folder = quick_run(self.game, agent, episodes=episodes, seed=seed, report=False).out
        self.histories = read_histories(self.game, self.folder)

    def draws(self, step, state, before):
        """Each (chance, joint policy, next k) at a pair, when `before` episodes came before k."""
        first, second = self.histories
        visits = np.flatnonzero((first.step == step) & (first.state == state) & (first.stamp <= before))
        if not len(visits):
            yield 1.0, np.full((2, 3), 1 / 6), 0
        for place, entry in enumerate(visits):
            chance = first.weight[entry] * np.prod(1 - first.weight[visits[place + 1 :]])
            yield chance, np.outer(first.policy[entry], second.policy[entry]), first.stamp[entry] - 1

    def advice(self):
        """[s, a, b, s′, a′, b′]: the chance of this advice if the states turn out so."""
        chances, episodes = np.zeros((2, 2, 3, 2, 2, 3)), self.histories[0].episodes
        for before, state, later in itertools.product(range(episodes), range(2), range(2)):
            for chance, now, moved in self.draws(0, state, before):
                for next_chance, then, _ in self.draws(1, later, moved):
                    chances[state, :, :, later] += chance * next_chance / episodes * np.multiply.outer(now, then)
        return chances

    def returns(self, advice, player):
        """The return by obeying, and by the best policy over the player's whole history, deaf and hearing."""
        moves, rewards = self.moves, self.rewards[..., player]
        if player:
            advice, moves, rewards = advice.transpose(0, 2, 1, 3, 5, 4), moves.swapaxes(1, 2), rewards.swapaxes(1, 2)
        # [s, advice, action, other's action, s′, next advice, next action]
        reach = np.einsum("s,sibtjd,sabt->siabtjd", self.start, advice, moves)
        now = np.einsum("siabtjd,sab->sia", reach, rewards)
        then = self.discount * np.einsum("siabtjd,tcd->siabtjc", reach, rewards)
        obeys = np.einsum("sii->", now) + np.einsum("siibtjj->", then)
        deaf = (now.sum(1) + then.sum((1, 5)).max(-1).sum((2, 3))).max(-1).sum()
        hearing = (now + then.max(-1).sum((3, 4, 5))).max(-1).sum()
        return obeys, deaf, hearing

    def told_k(self, player, step, state, before):
        """The best return of a deviator who is shown k."""
        earned = defaultdict(float)
        for chance, joint, moved in self.draws(step, state, before):
            later = [self.told_k(player, 1, each, moved) for each in range(2)] if step == 0 else [0, 0]
            worth = self.rewards[state, :, :, player] + self.discount * self.moves[state] @ later
            for action, each in enumerate(joint.sum(1) @ worth if player else worth @ joint.sum(0)):
                earned[action] += chance * each
        return max(earned.values())


@pytest.mark.parametrize(
    ("seed", "agent", "episodes"),
    [(0, RECORDING + ",preset=paper", 12), (1, RECORDING, 40), (2, "v-learning-swap:certify=true", 40)],
)
def test_the_values_and_bounds_against_brute_force(seed, agent, episodes):
    tiny = Tiny(seed, agent, episodes)
    result, advice = counterplay.certified(tiny.game, tiny.folder), tiny.advice()
    assert (result.episodes, result.nash_conv_bound) == (episodes, None)
    for player in range(2):
        obeys, deaf, hearing = tiny.returns(advice, player)
        assert result.values[player] == pytest.approx(obeys)
        assert 0 < deaf - obeys <= result.gain_bounds[player] + 1e-12
        assert hearing - obeys <= result.ce_gap_bound + 1e-12
        told = np.mean([tiny.start @ [tiny.told_k(player, 0, s, k) for s in range(2)] for k in range(episodes)])
        assert result.gain_bounds[player] == pytest.approx(told - obeys)
    assert result.cce_gap_bound == max(result.gain_bounds)


def test_the_zero_sum_bound_covers_the_duality_gap():
    tiny = Tiny(3, RECORDING, 40, zero_sum=True)
    gap = sum(tiny.returns(tiny.advice(), player)[1] for player in range(2))
    assert 0 < gap <= counterplay.certified(tiny.game, tiny.folder).nash_conv_bound + 1e-12


def test_in_a_game_of_one_step_the_bounds_follow_the_mean_joint_policy():
    game = counterplay.load("shapley")
    folder = quick_run(game, RECORDING, episodes=300, report=False).out
    first, second = read_histories(game, folder)
    mean, gaps = np.full((3, 3), 1 / 9), []
    for size, alpha, *held in zip(
        np.diff(first.stamp, prepend=0), first.weight, first.policy, second.policy, strict=True
    ):
        gaps.append((size / 300, mean))
        mean = (1 - alpha) * mean + alpha * np.outer(*held)
    prizes = np.array([[0, 0, 1], [2, 0, 0], [0, 3, 0]]), np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
    swaps = [
        sum(share * ((turn(joint) @ prize.T).max(axis=1).sum() - (turn(joint) * prize).sum()) for share, joint in gaps)
        for prize, turn in zip(prizes, (np.asarray, np.transpose), strict=True)
    ]
    assert counterplay.certified(game, folder).ce_gap_bound == pytest.approx(max(swaps))


@pytest.mark.parametrize("game", ["soccer:horizon=6", "shapley:horizon=3"])
def test_playing_it_earns_its_values(game):
    folder = quick_run(game, RECORDING, episodes=3000, report=False).out
    result = counterplay.certified(game, folder, play=2e5, seed=0)
    assert result.played == 200_000
    assert result.scores == pytest.approx(result.values, abs=0.015)


def test_the_bound_falls_with_more_episodes():
    game = "random:states=4,actions=3,horizon=3"
    early, late = (
        counterplay.certified(game, quick_run(game, RECORDING, episodes=episodes, report=False).out).nash_conv_bound
        for episodes in (2e3, 2e5)
    )
    assert late < early / 4


def test_a_full_record_certifies_the_episodes_up_to_there():
    game = "random:players=3,min_actions=2,actions=4,states=5,horizon=3,seed=1"
    folder = quick_run(game, RECORDING + ",record_mb=0.05", episodes=2e4, report=False).out
    for seat in range(3):
        arrays = read_arrays(folder / f"record-{seat}.npz")
        del arrays["fingerprint"]
        assert 45_000 < sum(array.nbytes for array in arrays.values()) <= 50_000
    assert 0 < counterplay.certified(game, folder).episodes < 2e4


def test_the_command_labels_its_bounds(cli):
    folder = quick_run("random", RECORDING, episodes=500, report=False).out
    assert cli("certified", "random", folder, "--play", "100").out.count("upper bound") == 3
    printed = cli("certified", "random", folder, "--json").json
    assert {name for name in printed if "gap" in name or "conv" in name or "gain" in name} == {
        "gain_bounds",
        "cce_gap_bound",
        "ce_gap_bound",
        "nash_conv_bound",
    }


def test_records_that_do_not_fit_are_refused(cli):
    def folder_of(*agents):
        return quick_run("random", list(agents), episodes=50, report=False).out

    cli("certified", "random", folder_of(RECORDING, "v-learning")).refused("record-1.npz", "certify=true")
    cli("certified", "random", folder_of(RECORDING, RECORDING + ",preset=paper")).refused("differently")
    cli("certified", "random", folder_of(RECORDING + ",record_mb=1e-5")).refused("record_mb")
    folder = folder_of(RECORDING)
    cli("certified", "random:seed=1", folder).refused("was not recorded in")
    cli("certified", "random", folder, "--play", "0").refused("--play")
    arrays = read_arrays(folder / "record-0.npz")
    for name, value, words in ("state", 99, "state"), ("step", -1, "reach"), ("policy", 0.5, "distribution"):
        damaged = arrays[name].copy()
        damaged[3] = value
        write_arrays(folder / "record-0.npz", arrays | {name: damaged})
        cli("certified", "random", folder).refused("entry 3", words)
