import numpy as np
import pytest

from counterplay.agent.sampling import draw_actions
from counterplay.games.pair_index import PairIndex


def test_draws_follow_their_row_or_the_legal_actions():
    probabilities = np.array([[0.0, 0.7, 0.0, 0.3, 0.0], [0.2, 0.0, 0.0, 0.0, 0.8]])
    rows = np.tile(np.array([0, 1, -1], np.int32), 30_000)
    legal = np.tile([False, True, True, False, False], (len(rows), 1))
    actions = draw_actions(probabilities, rows, legal, np.random.default_rng(0))
    shares = np.array([np.bincount(actions[first::3], minlength=5) for first in range(3)]) / 30_000
    due = np.vstack([probabilities, legal[0] / 2])
    assert shares == pytest.approx(due, abs=0.01)
    assert not shares[due == 0].any()


def test_a_row_that_falls_short_of_one_never_gives_an_impossible_action():
    rows, legal = np.zeros(1000, np.int32), np.ones((1000, 4), bool)
    assert set(draw_actions(np.array([[0.4, 0.4, 0, 0]]), rows, legal, np.random.default_rng(0))) == {0, 1}


def test_the_pair_index_agrees_with_a_dictionary():
    rng, index, due = np.random.default_rng(0), PairIndex(), {}
    for step in rng.integers(4, size=30).tolist():
        states = (rng.integers(400, size=100) << 20).astype(np.int32)
        assert index.find(step, states).tolist() == [due.get((step, state), -1) for state in states]
        rows = index.add(step, states)
        assert rows.tolist() == [due.setdefault((step, state), len(due)) for state in states]
        assert index.state_of(rows).tolist() == states.tolist()
    assert list(zip(index.step, index.state, strict=True)) == list(due)
    assert PairIndex.of(index.step, index.state).find(step, states).tolist() == rows.tolist()
