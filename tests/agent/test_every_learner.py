"""What holds for all the built-in learners."""

import numpy as np
import pytest
from support import lines_of, quick_run

import counterplay
from counterplay.agent.recipes import BUILT_IN
from counterplay.coordinator.referee import Referee

LEARNERS = [name for name in BUILT_IN if name not in ("uniform", "human")]
MATRIX_GAME = "rock-paper-scissors:rock=5"


def test_compare_runs_them_all_on_a_matrix_game_where_uniform_play_is_poor(cli):
    compared = cli(
        "compare", MATRIX_GAME, "uniform", *LEARNERS, "--seeds=1", "--episodes=5e3", "--in-process", "--json"
    )
    gaps = {summary["agent"]: summary["gap"]["median"] for summary in compared.json["summaries"]}
    assert gaps.pop("uniform") == pytest.approx(8 / 3)
    assert gaps.pop("q-learning") >= 2
    assert len(gaps) == len(LEARNERS) - 1 and max(gaps.values()) < 0.5


def test_compare_runs_all_but_exp3_on_soccer(cli):
    learners = [name for name in LEARNERS if name != "exp3"]
    compared = cli("compare", "soccer", *learners, "--seeds=1", "--episodes=20", "--in-process", "--json").json
    assert [summary["agent"] for summary in compared["summaries"] if summary["gap"]] == learners
    cli("compare", "soccer", "exp3", "--in-process").refused("v-learning")


@pytest.mark.parametrize("preset", ["", ":preset=paper"])
@pytest.mark.parametrize("name", LEARNERS)
def test_a_snapshot_continues_bit_for_bit_and_questions_change_nothing(name, preset, monkeypatch):
    game = MATRIX_GAME if name == "exp3" else "soccer:rows=2,columns=3,horizon=3"
    episodes = 40 if preset else 300
    whole = quick_run(game, name + preset, episodes=episodes, report=False)
    batch_edge = lines_of(whole.out)[-2]["episodes"]
    monkeypatch.setattr(Referee, "next_evaluation", lambda _, played: played + 7)
    part = quick_run(game, name + preset, episodes=batch_edge, report=False)
    resumed = counterplay.resume(part.out, episodes=episodes, progress=False)
    assert part.episodes < resumed.episodes and len(lines_of(resumed.out)) > len(lines_of(whole.out))
    assert (resumed.steps, resumed.scores, resumed.figures) == (whole.steps, whole.scores, whole.figures)
    for one, other in zip(resumed.policies, whole.policies, strict=True):
        assert all(np.array_equal(vars(one)[field], array) for field, array in vars(other).items())
