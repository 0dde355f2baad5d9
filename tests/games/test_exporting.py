import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterplay import InputError, Policy, export, load
from counterplay.games.policy_files import read_policy
from counterplay.games.strategy import fit, legal_mask, to_policy

SUFFIXES = st.sampled_from([".csv", ".tsv", ".xlsx", ".npz"])
AWKWARD = [
    *("", " ", "end", "End", "any", "a", "A", "a #1", "1", "1.0", "-1", "state", "step", "action", "probability"),
    *("=1+1", "'=1+1", "+x", "@x", "#x", "a;b", "a,b", 'a"b', "a\nb", "a\tb", "\x1b[0m", "é", "x's", "(x)", "note"),
    *("reward", "x action", "player 1", "p0", "horizon", "start: 1"),
]


@st.composite
def games(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    counts, states = draw(st.lists(st.integers(1, 3), min_size=1, max_size=3)), draw(st.integers(1, 4))
    by_step, by_outcome = draw(st.booleans()), draw(st.booleans())
    grid = (*[3] * by_step, states, *counts)

    def names(count):
        return draw(st.lists(st.sampled_from(AWKWARD), min_size=count, max_size=count))

    game = load(
        next_states=rng.integers(-1, states, (*grid, 2)),
        next_probs=np.where(rng.random((*grid, 1)) < 0.5, rng.dirichlet([1, 1], grid), [0, 1]),
        **{"outcome_rewards" if by_outcome else "rewards": rng.normal(size=(*grid, *[2] * by_outcome, len(counts)))},
        **{f"legal_{player}": rng.random((states, count)) < 0.7 for player, count in enumerate(counts)},
        initial=rng.dirichlet(np.ones(states)),
        horizon=draw(st.sampled_from([2, 3] if by_step else [None, 2])),
        discount=0.9,
        by_step=by_step,
    )
    return replace(
        game, state_names=names(states), action_names=list(map(names, counts)), player_names=names(len(counts))
    )


@given(games(), SUFFIXES)
def test_any_game_reads_back_with_its_fingerprint(game, suffix):
    assert load(export(game, f"game{suffix}")).fingerprint == game.fingerprint


@given(games(), SUFFIXES, st.data())
def test_any_policy_reads_back_for_the_game_and_for_its_export(game, suffix, data):
    player = data.draw(st.sampled_from([*range(game.players), *[None] * (game.players > 1)]))
    weights = legal_mask(game, game.pairs.state, player).astype(float)
    weights *= np.random.default_rng(0).random(weights.shape)
    strategy = weights / weights.sum(axis=tuple(range(1, weights.ndim)), keepdims=True)
    path = export(game, f"policy{suffix}", policy=to_policy(game, strategy), player=player)
    for same in (game, load(export(game, f"game{suffix}"))):
        assert fit(same, read_policy(path, same, player), player).strategy.tolist() == strategy.tolist()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".npz"])
def test_names_are_kept_and_never_become_formulas(suffix):
    names = ["=1+1", "'@SUM(A1)", "-2+3"]
    game = replace(
        load("rock-paper-scissors"), action_names=[names, names], state_names=["+s"], player_names=["=a", "b"]
    )
    back = load(export(game, f"game{suffix}"))
    assert (back.action_names, back.state_names, back.player_names) == ([names, names], ["+s"], ["=a", "b"])
    export(game, f"policy{suffix}", policy="uniform", player=0)
    for name in (f"game{suffix}", f"policy{suffix}"):
        if suffix == ".csv":
            cells = [cell for row in csv.reader(Path(name).read_text().splitlines()) for cell in row]
            assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} <= {"-1.0"}
        elif suffix == ".xlsx":
            assert {cell.data_type for row in openpyxl.load_workbook(name).active for cell in row} == {"s", "n"}


@pytest.mark.parametrize("suffix", [".csv", ".npz"])
def test_a_game_known_only_up_to_its_horizon_stays_so(suffix):
    path = export(replace(load("big-match:horizon=3"), known_steps=3), f"game{suffix}")
    with pytest.raises(InputError, match="cover 3 steps"):
        load(path, horizon=4)


def test_the_file_that_was_read_is_not_overwritten():
    Path("mine.csv").write_text("My notes\n1,2\n3,4\n")
    Path("link.csv").symlink_to("mine.csv")
    with pytest.raises(InputError, match="being read"):
        export("link.csv", "./mine.csv")
    assert Path("mine.csv").read_text().startswith("My notes")


@pytest.mark.parametrize(("path", "message"), [("game.json", "must end in"), ("no/game.csv", "cannot be written")])
def test_a_bad_target_is_refused(path, message):
    with pytest.raises(InputError, match=message):
        export("matching-pennies", path)


def test_a_game_too_long_for_a_sheet_is_refused(monkeypatch):
    monkeypatch.setattr("counterplay.games.tables.files.XLSX_ROWS", 10)
    with pytest.raises(InputError, match="a sheet holds 10"):
        export("rock-paper-scissors", "game.xlsx")
    assert not list(Path().iterdir())


def test_a_joint_policy_exports_one_players_marginal():
    joint = Policy(None, np.array([0]), np.array([[[0.5, 0.25], [0, 0.25]]]))
    path = export("matching-pennies", "second.csv", policy=joint, player=1)
    assert read_policy(path, load("matching-pennies"), None).probabilities.tolist() == [[0.5, 0.5]]


def test_a_loaded_game_is_not_written_over_its_own_file():
    Path("mine.csv").write_text(text := "My notes\n1,2\n3,4\n")
    for game in (load("mine.csv"), load(load("mine.csv"), horizon=2)):
        for policy in ({}, {"policy": "uniform", "player": 0}):
            with pytest.raises(InputError, match="is being read"):
                export(game, "./mine.csv", **policy)
    assert Path("mine.csv").read_text() == text


def test_a_policy_of_plain_lists_is_exported_for_a_player_by_name():
    export("soccer", "b.npz", policy=Policy(None, [0], [[0, 1, 0, 0, 0]]), player="B")
    with np.load("b.npz") as saved:
        assert (saved["player"], saved["probabilities"][0].tolist()) == (1, [0, 1, 0, 0, 0])
