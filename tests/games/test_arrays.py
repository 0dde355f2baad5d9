import io
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

from counterplay import InputError, load, solve
from counterplay.games.storage import NewerFormat, atomic_write, read_arrays, write_arrays


def dense(**changes):
    rng = np.random.default_rng(0)
    arrays = {
        "transitions": rng.dirichlet(np.ones(3), (3, 2, 2)),
        "rewards": rng.random((3, 2, 2)),
        "initial": [1, 0, 0],
        "horizon": 2,
    }
    return {key: value for key, value in (arrays | changes).items() if value is not None}


def with_entry(key, place, value):
    array = dense()[key]
    array[place] = value
    return {key: array}


def test_dense_and_sparse_arrays_make_one_game_whatever_the_block_size(monkeypatch):
    arrays = dense(terminal=[0, 0, 1], legal_1=[[1, 1], [0, 1], [1, 1]])
    expected = load(**arrays).fingerprint
    monkeypatch.setattr("counterplay.games.arrays._BLOCK_ENTRIES", 1)
    probabilities = arrays.pop("transitions")
    assert (
        load(next_states=np.broadcast_to([0, 1, 2], (3, 2, 2, 3)), next_probs=probabilities, **arrays).fingerprint
        == expected
    )


def test_rewards_by_outcome_all_count_and_repeated_successors_add_up():
    game = load(
        next_states=[[[0, 0, -1]]],
        next_probs=[[[0.25, 0.25, 0.5]]],
        outcome_rewards=[[[4, 8, -2]]],
        initial=[1],
        horizon=2,
    )
    assert solve(game).values == pytest.approx([2 + 0.5 * 2])


def test_entering_a_terminal_state_ends_the_game_and_its_own_rows_are_ignored():
    transitions, rewards = [[[0, 1]], [[np.nan, 7]]], [[1], [np.nan]]
    game = load(transitions=transitions, rewards=rewards, terminal=[0, 1], initial=[0.5, 0.5], horizon=5)
    assert solve(game).values == pytest.approx([0.5])


def test_a_player_with_no_legal_action_has_one_no_op():
    assert load(**dense(legal_0=[[0, 0], [0, 1], [1, 1]])).legal[0].tolist() == [[1, 0], [0, 1], [1, 1]]


def test_rules_by_step():
    game = load(transitions=np.ones((3, 1, 2, 1)), rewards=[[[1, 0]], [[0, 20]], [[300, 0]]], initial=[1], by_step=True)
    assert (game.horizon, solve(game).values) == (3, [321])


def test_single_precision_rows_are_made_to_add_up_and_the_callers_arrays_are_left_alone():
    transitions = dense()["transitions"].astype(np.float32).astype(np.float64)
    before = transitions.copy()
    table = load(**dense(transitions=transitions)).table
    assert np.add.reduceat(table.probability, table.outcome_start[:-1]) == pytest.approx(1, abs=1e-12)
    assert np.array_equal(transitions, before)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (with_entry("transitions", (1, 0, 1), [0.45, 0.9, 0.45]), r"state 1, actions \(0, 1\): .*add up to 1.8"),
        (with_entry("transitions", (1, 0, 1), 0), "add up to 0"),
        (with_entry("transitions", (2, 0, 0), [1.5, -0.5, 0]), "state 2.*-0.5"),
        (with_entry("transitions", (2, 0, 0, 0), np.nan), "state 2.*nan"),
        (with_entry("transitions", (2, 0, 0, 0), np.inf), "state 2.*inf"),
        (with_entry("rewards", (0, 1, 1), np.nan), r"actions \(1, 1\): a reward is nan"),
        ({"rewards": np.zeros((3, 2))}, r"rewards has shape \[3, 2\]; it must be \[3, 2, 2, 2\]"),
        ({"transitions": np.ones(3)}, "transitions has shape"),
        ({"rewards": None, "reward": 0}, "did you mean 'rewards'"),
        ({"transitions": None, "transition": 0}, "did you mean 'transitions'"),
        ({"initial": None}, "'initial' is missing"),
        ({"initial": [0.5, 0, 0]}, "add up to 0.5"),
        ({"initial": ["a", "b", "c"]}, "real numbers"),
        ({"horizon": 10**12}, "between 1 and"),
        ({"horizon": 2.5}, "whole number"),
        ({"horizon": np.nan}, "whole number"),
        ({"horizon": None}, "needs a horizon"),
        ({"discount": np.nan}, "discount is nan"),
        ({"legal_0": np.full((3, 2), 2)}, "true or false"),
        ({"state_names": ["a"]}, "3 states, but 1 names"),
        (
            {"transitions": None, "next_states": np.full((3, 2, 2, 1), 3), "next_probs": np.ones((3, 2, 2, 1))},
            "state 3",
        ),
        (
            {"transitions": None, "next_states": np.full((3, 2, 2, 1), 0.5), "next_probs": np.ones((3, 2, 2, 1))},
            r"next_states\[0, 0, 0, 0\] is 0.5",
        ),
        ({"rewards": np.array([{}], object)}, "[Oo]bject"),
        ({"format_version": 2}, "upgrade"),
    ],
)
def test_a_fault_is_named_with_the_file(changes, message):
    np.savez("game.npz", **dense(**changes))
    with pytest.raises(InputError, match=f"game.npz.*{message}"):
        load("game.npz")


def test_building_needs_little_more_memory_than_the_game():
    rng, grid = np.random.default_rng(0), (20_000, 5, 5)
    sparse = {"next_states": rng.integers(grid[0], size=(*grid, 3)), "next_probs": rng.dirichlet(np.ones(3), grid)}
    arrays = sparse | {"rewards": rng.random(grid), "initial": np.arange(grid[0]) == 0, "horizon": 2}
    load(**dense())
    tracemalloc.start()
    game = load(**arrays)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert game.table.probability.nbytes < kept < peak < 1.6 * kept


def test_a_cut_or_damaged_file_is_refused():
    np.savez_compressed("game.npz", **dense())
    whole = Path("game.npz").read_bytes()
    for damaged in [*(whole[:end] for end in range(0, len(whole), 37)), whole[:150] + bytes(50) + whole[200:]]:
        Path("game.npz").write_bytes(damaged)
        with pytest.raises(InputError, match=r"game\.npz"):
            load("game.npz")


def test_a_header_that_claims_a_huge_array_is_refused_before_it_is_allocated():
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    with zipfile.ZipFile("game.npz", "w") as archive:
        archive.writestr("transitions.npy", header.getvalue())
    with pytest.raises(InputError, match="8,000,000,000,000 bytes"):
        load("game.npz")


def test_arrays_are_stored_with_a_version():
    write_arrays(Path("a.npz"), {"x": [1, 2]})
    assert {key: array.tolist() for key, array in read_arrays(Path("a.npz")).items()} == {"x": [1, 2]}
    write_arrays(Path("a.npz"), {"format_version": 2})
    with pytest.raises(NewerFormat):
        read_arrays(Path("a.npz"))


def test_a_failed_write_leaves_the_old_file_and_nothing_else():
    Path("a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_write(Path("a")) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("a", "old")]


def test_the_horizon_of_rules_that_vary_by_step_cannot_be_removed():
    arrays = {"transitions": np.ones((2, 1, 2, 1)), "rewards": np.ones((2, 1, 2)), "initial": [1], "by_step": True}
    np.savez("steps.npz", **arrays)
    with pytest.raises(InputError, match="cover 2 steps"):
        load("steps.npz", horizon="inf", discount=0.9)
