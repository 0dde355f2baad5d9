import numpy as np
import pytest

import counterplay
from counterplay.server.batch import Played
from counterplay.server.joint_play import JointPlay


def played(*joint_actions):
    size, moves = len(joint_actions), np.array(joint_actions, np.int32).T.copy()
    places = np.arange(size, dtype=np.int32)
    return [Played(0, places, np.zeros(size, np.int32), moves, np.zeros((2, size)), np.ones(size, bool))]


def test_the_tth_visit_has_weight_t_across_batches_and_a_snapshot():
    game = counterplay.load("shapley")
    first, second = JointPlay(game), JointPlay(game)
    first.record(played((0, 1), (2, 0)))
    second.restore(first.snapshot())
    second.record(played((0, 1), (1, 1)))
    assert second.policy().probabilities[0] == pytest.approx(np.array([[0, 1 + 3, 0], [0, 4, 0], [2, 0, 0]]) / 10)
    assert first.policy().probabilities[0, 2, 0] == pytest.approx(2 / 3)
