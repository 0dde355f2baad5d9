"""Partially observable games, against a brute-force walk over hidden paths."""

import itertools

import numpy as np
import pytest
from support import quick_run

import counterplay
from counterplay import InputError
from counterplay.games.table import END
from counterplay.protocol.encoding import encode_seating, encode_tick
from counterplay.server.links import DirectLink
from counterplay.server.sight import seating_of
from counterplay.solvers.matrix import solve_matrix


def arrays(seed=0, by_step=False, rewards="observation_rewards", horizon=3):
    rng = np.random.default_rng(seed)
    lead = (horizon,) * by_step
    paid = rng.integers(2, size=(*lead, 3, 2, 2)) if rewards == "rewards" else rng.random((*lead, 2, 2, 2))
    return {
        "transitions": rng.dirichlet(np.ones(3), size=(*lead, 3, 2, 2)),
        "emissions": rng.dirichlet(np.ones(2), size=(*lead, 3)),
        rewards: paid,
        "initial": rng.dirichlet(np.ones(3)),
        "horizon": horizon,
        "by_step": by_step,
    }


def brute_value(given, mass, step=0):
    """The value times the chance of the history, from the joint `mass` of that history and each hidden state."""

    def now(name):
        return given[name][step] if given["by_step"] else given[name]

    if step == given["horizon"] or not mass.any():
        return 0.0
    total, alive = 0.0, ~np.asarray(given.get("terminal", [False] * 3))
    for seen in range(2):
        weights, payoff = mass * now("emissions")[:, seen], np.zeros((2, 2))
        for a, b in itertools.product(range(2), repeat=2):
            paid = now("rewards")[:, a, b] if "rewards" in given else np.full(3, now("observation_rewards")[seen, a, b])
            for reward in set(paid):
                part = weights * (paid == reward)
                later = brute_value(given, alive * (part @ now("transitions")[:, a, b]), step + 1)
                payoff[a, b] += part.sum() * reward + given.get("discount", 1) * later
        total += solve_matrix(payoff).value
    return total


@pytest.mark.parametrize("by_step", [False, True])
@pytest.mark.parametrize("rewards", ["rewards", "observation_rewards"])
@pytest.mark.parametrize("more", [{}, {"discount": 0.5, "terminal": [False, False, True], "initial": [0.4, 0.6, 0]}])
def test_the_value_matches_brute_force(by_step, rewards, more):
    given = arrays(3, by_step, rewards) | more
    game = counterplay.load(**given)
    solution = counterplay.solve(game)
    assert solution.values[0] == pytest.approx(brute_value(given, np.array(given["initial"])))
    assert counterplay.evaluate(game, *solution.policies).nash_conv == pytest.approx(0, abs=1e-9)


def test_a_reward_that_depends_on_the_hidden_state_is_a_signal():
    """Guess a hidden coin twice, seeing nothing: the first guess earns ½, and its reward gives the coin away."""
    game = counterplay.load(
        transitions=np.broadcast_to(np.eye(2)[:, None, None], (2, 2, 1, 2)),
        emissions=np.ones((2, 1)),
        rewards=np.eye(2)[:, :, None],
        initial=[0.5, 0.5],
        horizon=2,
        action_names_0=["heads", "tails"],
        observation_names=["dark"],
    )
    assert counterplay.solve(game).values[0] == pytest.approx(1.5)
    assert game.state_name(4) == "dark (tails, 0; paid 1, -1) dark"


def test_a_historys_number_depends_on_the_sizes_alone():
    blurred = counterplay.load(**arrays(0))
    sharp = counterplay.load(**arrays(1) | {"emissions": [[1, 0], [1, 0], [1, 0]]})
    assert sharp.pairs.size < blurred.pairs.size == 2 + 16 + 128
    assert list(sharp.state_names) == list(blurred.state_names)
    assert blurred.state_name(2 + 8 + 2 * 2 + 1) == "o1 (1, 0) o1"
    assert set(sharp.table.next_state[: sharp.table.outcome_start[4]]) == {2, 4, 6, 8}
    assert END in sharp.table.next_state


def test_facts():
    two_states = {"transitions": np.full((2, 2, 2, 2), 0.5), "initial": [1, 0]}
    noisy = counterplay.load(**arrays() | two_states | {"emissions": [[0.8, 0.2], [0.2, 0.8]]})
    assert noisy.facts["alpha"] == pytest.approx(0.6) and not noisy.facts["decodable"]
    assert counterplay.load(**arrays()).facts["alpha"] == 0  # fewer observations than states
    assert counterplay.load("decodable").facts["decodable"]
    assert counterplay.load("weakly-revealing").facts["alpha"] > 0.3


def test_the_hidden_state_never_crosses_the_wire(monkeypatch, tmp_path):
    """Renaming the hidden states changes no byte that a seat is sent, though it asks for all that it may see."""

    class Nosy(counterplay.Agent):
        sees_others = sees_text = True

        def act(self, view):
            return self.rng.integers(2, size=len(view.states))

    def messages(given, folder):
        game, send = counterplay.load(**given), DirectLink.send
        sent = [encode_seating(seating_of(game, (seat,))).SerializeToString() for seat in range(2)]

        def overhear(link, tick):
            if tick.view or tick.result:
                sent.append(encode_tick(tick._replace(pause=False)).SerializeToString())
            send(link, tick)

        with monkeypatch.context() as patch:
            patch.setattr(DirectLink, "send", overhear)
            quick_run(game, Nosy, episodes=60, out=tmp_path / folder)
        return b"".join(sent)

    given, order = arrays(rewards="rewards") | {"state_names": ["secret 0", "secret 1", "secret 2"]}, [2, 0, 1]
    renamed = given | {name: given[name][order] for name in ("emissions", "rewards", "initial")}
    renamed["transitions"] = given["transitions"][order][..., order]
    sent = messages(given, "given")
    assert b"o1 (" in sent and b"secret" not in sent
    assert sent == messages(renamed, "renamed")
    assert sent != messages(given | {"emissions": given["emissions"][:, ::-1]}, "other")


@pytest.mark.parametrize("agent", ["v-learning", "optimistic-nash-vi", "minimax-q", "posterior", "posterior-self-play"])
def test_every_kind_of_learner_improves_on_uniform_play(agent):
    uniform = counterplay.evaluate("weakly-revealing:horizon=2", "uniform").nash_conv
    assert quick_run("weakly-revealing:horizon=2", agent, episodes=20_000).nash_conv < uniform / 2


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"horizon": 40}, "tree of histories is past the limit"),
        ({"horizon": 100_000}, "tree of histories is past the limit"),
        ({"horizon": None, "discount": 0.9}, "needs a horizon"),
        ({"emissions": [[1, 0], [0.5, 0.4], [0, 1]]}, r"emissions\[1\] is not a distribution"),
        ({"emissions": [[1, 0], [1.5, -0.5], [0, 1]]}, r"emissions\[1, 1\] is -0.5"),
        ({"emissions": np.eye(2)}, "emissions has shape"),
        ({"observation_rewards": np.zeros((3, 2, 2))}, "observation_rewards has shape"),
        ({"observation_rewards": np.full((2, 2, 2), np.nan)}, r"observation_rewards\[0, 0, 0\] is nan"),
        ({"rewards": np.zeros((3, 2, 2))}, "not both"),
        ({"legal_0": [[1, 1], [1, 0], [1, 1]]}, "give the hidden state away"),
        ({"terminal": [0, 0, 1]}, "cannot start in a terminal state"),
    ],
)
def test_bad_arrays_are_refused(change, words):
    with pytest.raises(InputError, match=words):
        counterplay.load(**arrays() | change)


def test_legal_actions_may_follow_the_observation():
    game = counterplay.load(**arrays() | {"emissions": [[1, 0], [1, 0], [0, 1]], "legal_0": [[1, 1], [1, 1], [0, 1]]})
    assert game.legal[0][:4].tolist() == [[True, True], [False, True]] * 2
