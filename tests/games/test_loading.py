"""Every way of naming a game, and the `NAME:key=value` notation."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, quick_run

import counterplay
from counterplay import InputError
from counterplay.games.specs import bind_options, parse_count, parse_spec

ARRAYS = {"transitions": np.ones((1, 2, 2, 1)), "rewards": [[[3, 0], [0, 1]]], "initial": [1]}

RULES = """\
from __future__ import annotations
from dataclasses import dataclass
from counterplay import Rules

@dataclass
class Prize(Rules):
    amount: float = 1
    horizon: int = 2

    def start(self):
        return "s"

    def actions(self, state, player):
        return [1, 0]

    def outcomes(self, state, actions):
        return state, self.amount / self.horizon

class Broken(Prize):
    def outcomes(self, state, actions):
        return state, 1 / actions[1]

class Unfinished(Prize):
    def outcomes(self, state, actions):
        pass

ready = Prize(7)

def doubled(amount):
    return Prize(2 * amount)
"""


@pytest.fixture(autouse=True)
def files(scratch_folder):
    Path("rules.py").write_text(RULES)
    Path("notes.txt").write_text("")
    Path("folder.csv").mkdir()


@pytest.mark.parametrize(
    ("source", "value"), [("Prize", 1), ("Prize:amount=2.5,horizon=5", 2.5), ("ready", 7), ("doubled:amount=3", 6)]
)
def test_a_file_may_name_a_class_an_object_or_a_function(source, value):
    game = counterplay.load(f"rules.py:{source}")
    assert game.name == f"rules.py:{source}"
    assert counterplay.solve(game).values[0] == pytest.approx(value)


def test_rules_that_take_a_horizon_are_told_of_the_override():
    game = counterplay.load("rules.py:Prize:horizon=3", horizon="1e1")
    assert (game.horizon, counterplay.solve(game).values[0]) == (10, pytest.approx(1))


def test_an_edit_is_seen():
    counterplay.load("rules.py:ready")
    Path("rules.py").write_text(RULES.replace("Prize(7)", "Prize(8)"))
    assert counterplay.solve("rules.py:ready").values[0] == 8


def test_errors_show_the_users_line(cli):
    cli("solve", "rules.py:Broken").refused(
        "state 's', actions (0, 0)", "rules.py, line 21", "ZeroDivisionError", "return state, 1 / actions[1]"
    )
    cli("solve", "rules.py:Unfinished").refused("it returned None", "rules.py, line 24")
    Path("typo.py").write_text("x = 1\nclass Mine(:\n")
    cli("solve", "typo.py:Mine").refused("SyntaxError", "line 2")


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ("socer", {}, "did you mean 'soccer'"),
        ("soccer:row=3", {}, "did you mean 'rows'"),
        ("soccer:rows=many", {}, "rows=many"),
        ("soccer:rows=1", {}, "soccer:rows=1: it needs 2 to 1,000 rows"),
        ("soccer:rows=1e9", {}, "it needs 2 to 1,000 rows"),
        ("soccer:horizon=inf", {}, "needs a horizon"),
        ("soccer", {"rows": 3}, "not both"),
        ("soccer", {"horizon": "2.5"}, "the horizon: '2.5'"),
        ("soccer", {"horizon": 0}, "the horizon is 0"),
        ("soccer", {"horizon": "inf"}, "needs a horizon"),
        ("soccer", {"discount": math.nan}, "the discount is nan"),
        ("soccer", {"max_size": "0"}, "--max-size is 0"),
        ("soccer", {"max_size": "1_000"}, "more than 1,000 outcomes"),
        ("missing.csv", {}, "missing.csv: no such file"),
        (Path("soccer"), {}, "no such file"),
        ("missing.py:Mine", {}, "no such file"),
        ("folder.csv", {}, "is a folder"),
        ("notes.txt", {}, "must end in .csv"),
        ("rules.py", {}, "rules.py:MyGame"),
        ("rules.py:Price", {}, "did you mean 'Prize'"),
        ("rules.py:ready:amount=1", {}, "takes no options"),
        ("rules.py:doubled", {}, "needs the option amount"),
        ("rules.py:Prize:horizon=0", {}, "the horizon is 0"),
        (dict, {}, "not a game"),
        (3, {}, "not int"),
        (None, {}, "name a game"),
    ],
)
def test_bad_sources_are_refused(source, settings, message):
    with pytest.raises(InputError, match=message):
        counterplay.load(source, **settings)


def test_overrides_reach_arrays_before_they_are_built():
    np.savez("game.npz", **ARRAYS)
    Path("game.npz").rename("GAME.NPZ")
    assert counterplay.solve("GAME.NPZ", horizon="4").values[0] == pytest.approx(3)
    assert counterplay.load(**ARRAYS, horizon=math.inf, discount=0.5).horizon is None
    with pytest.raises(InputError, match=r"GAME\.NPZ: .*needs a horizon"):
        counterplay.load("GAME.NPZ")


@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".xlsx", ".npz"])
def test_enumerated_games_read_back_from_files(suffix):
    game = counterplay.load("oshi-zumo:coins=4,advantage=1")
    counterplay.export(game, f"game{suffix}")
    assert counterplay.solve(f"game{suffix}").values == pytest.approx(counterplay.solve(game).values)


def test_the_example_is_solved_and_learned():
    shutil.copy(ROOT / "examples/inspection.py", ".")
    # One patrol must cover one of three nights, and it then catches the smuggler half the time.
    game = "inspection.py:Smuggling:nights=3,patrols=1,detection=0.5"
    assert counterplay.solve(game).values[0] == pytest.approx(2 / 6 - 1)
    assert quick_run(game, episodes=20_000).nash_conv < counterplay.evaluate(game, "uniform").nash_conv / 3


def test_specs_nest_in_parentheses():
    assert parse_spec("a/b.py:Bot: Inner-Spec=(x:p=1,q=2), n=3") == (
        "Bot",
        {"inner_spec": "x:p=1,q=2", "n": "3"},
        Path("a/b.py"),
    )


def test_options_take_their_declared_or_default_types():
    def target(count: int, label: str = "", rate=1, flag=False, limit: int | None = 1): ...

    options = {"count": "1e3", "label": "007", "rate": "0.5", "flag": "true", "limit": "none"}
    assert bind_options(target, options, "") == {
        "count": 1000,
        "label": "007",
        "rate": 0.5,
        "flag": True,
        "limit": None,
    }


@pytest.mark.parametrize("text", ["", "1.5", "nan", "inf", "1e30", "1e999999999", "ten"])
def test_what_is_no_count_is_refused(text):
    with pytest.raises(InputError, match="whole number"):
        parse_count(text)


def test_options_that_are_tuples_or_whose_annotation_is_for_type_checkers_alone():
    Path("mine.py").write_text(
        "import counterplay\n"
        "def make(costs=(1, 2), scale: 'NotImported' = 1):\n"
        "    rewards = [[[scale * sum(costs)]]]\n"
        "    return counterplay.load(transitions=[[[[1]]]], rewards=rewards, initial=[1], horizon=1)\n"
    )
    assert counterplay.solve("mine.py:make:costs=(3,0.5),scale=2").values == [7, -7]


def test_a_game_in_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("mine.csv").write_text("1,2\n3,4\n")
    assert counterplay.solve("~/mine.csv").values == [3, -3]
