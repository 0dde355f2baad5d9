"""Users' rules: each form of answer, each kind of mistake, and the limits."""

import io
import itertools
import math
import random
import time
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

import counterplay
from counterplay import InputError, Rules
from counterplay.games import budget


def rules(**members):
    """One step in one state, with `members` in place of the defaults."""
    defaults = {
        "start": lambda self: "s",
        "actions": lambda self, state, player: ["a", "b"],
        "outcomes": lambda self, state, actions: (None, 1),
    }
    return type("Mine", (Rules,), defaults | members)


def answering(answer, **members):
    return rules(outcomes=lambda self, state, actions: answer, **members)


def counter(**members):
    return rules(start=lambda self: 0, outcomes=lambda self, state, actions: (state + 1, 1), **members)


def uniform_values(source, **settings):
    return counterplay.evaluate(source, "uniform", **settings).values


@pytest.mark.parametrize(
    ("answer", "players", "values"),
    [
        ((None, 2), 2, [2, -2]),
        ((None, np.float32(2)), 1, [2]),
        ((None, True), 2, [1, -1]),
        ((None, 0), 3, [0, 0, 0]),
        ((None, np.array([1, 2])), 2, [1, 2]),
        ((None, [1, 2, 3]), ["x", "y", "z"], [1, 2, 3]),
        ([(Fraction(1, 4), None, 8), (Fraction(3, 4), None, 0)], 2, [2, -2]),
        ([(1, None, 3), (0, "never entered", 5)], 2, [3, -3]),
    ],
)
def test_forms_of_outcomes(answer, players, values):
    game = counterplay.load(answering(answer, players=players))
    assert (game.state_count, game.horizon) == (1, 1)
    assert uniform_values(game) == pytest.approx(values)


def test_a_start_that_looks_like_a_probability_is_one_state():
    assert counterplay.load(rules(start=lambda self: (1.0, "s"))).state_names == ["(1.0, 's')"]


def test_repeated_starts_add_up():
    game = counterplay.load(rules(start=lambda self: iter([(0.25, "x"), (0.5, "y"), (0.0, "z"), (0.25, "x")])))
    assert (game.state_names, game.initial.tolist()) == (["x", "y"], [0.5, 0.5])


def test_terminal_states_end_play_even_at_the_start():
    mine = counter(terminal=lambda self, state: state == 3)
    mine.start = lambda self: [(0.5, 3), (0.5, 0)]
    assert counterplay.load(mine).horizon == 3
    assert uniform_values(mine) == [1.5, -1.5]


def test_a_player_with_no_action_plays_none():
    mine = rules(
        actions=lambda self, state, player: [] if player else [1, 2],
        outcomes=lambda self, state, actions: (None, actions[0] if actions[1] is None else -9),
    )
    assert counterplay.load(mine).action_names == [["1", "2"], ["no-op"]]
    assert counterplay.solve(mine).values == [2, -2]


def test_numbers_and_sets_of_actions_have_a_fixed_order():
    menus = {0: [[10, 2], {"pear", "fig", "apple"}], 1: [[5], ["fig"]]}
    mine = counter(horizon=2, actions=lambda self, state, player: menus[state][player])
    assert counterplay.load(mine).action_names == [["2", "5", "10"], ["apple", "fig", "pear"]]


def test_names_are_made_distinct():
    names = ["x", "x #2", "x", " \n", "two\nlines"]
    mine = counter(horizon=5, state_name=lambda self, state: names[state], actions=lambda *_: [1, "1"])
    game = counterplay.load(mine)
    assert game.state_names == ["x", "x #2", "x #3", "(blank)", "two lines"]
    assert game.action_names[0] == ["1", "1 #2"]


def test_a_horizon_bounds_the_enumeration():
    game = counterplay.load(counter(), horizon=4)
    assert (game.state_count, game.known_steps, uniform_values(game)) == (4, 4, [4, -4])
    with pytest.raises(InputError, match="cover 4 steps"):
        counterplay.load(game, horizon=5)
    assert counterplay.load("soccer").known_steps is None


def test_the_longest_path_counts_not_the_shortest():
    mine = rules(
        start=lambda self: 0,
        actions=lambda self, state, player: [] if player else [1, 4],
        outcomes=lambda self, state, actions: (state + actions[0], 1),
        terminal=lambda self, state: state > 4,
    )
    assert counterplay.load(mine).horizon == 5
    assert counterplay.load(mine, discount=0.5).horizon == 5
    assert counterplay.load(mine, discount=0.5, horizon="inf").horizon is None


def test_a_cycle_needs_a_horizon_or_a_discount():
    after = {"s": "loop", "loop": "loop"}
    mine = rules(outcomes=lambda self, state, actions: (after[state], 1))
    with pytest.raises(InputError, match=r"come back to state loop.*horizon"):
        counterplay.load(mine)
    assert uniform_values(mine, discount=0.75) == pytest.approx([4, -4])


@given(st.integers(0, 10**6), st.integers(1, 3), st.integers(1, 4))
def test_random_rules_are_worth_what_recursion_says(seed, players, horizon):
    class Drawn(Rules):
        def start(self):
            return [(0.25, 0), (0.75, 1)]

        def actions(self, state, player):
            draw = random.Random(f"{seed} {state} {player}")
            return draw.sample(["a", "b", 3, (4,)], draw.randrange(4))

        def outcomes(self, state, actions):
            draw = random.Random(f"{seed} {state} {actions}")
            for chance in (0.2, 0.3, 0.5):
                yield chance, draw.choice([None, *range(12)]), [draw.random() for _ in range(players)]

        def terminal(self, state):
            return state == seed % 12

    Drawn.players, mine = players, Drawn()

    @cache
    def worth(state, steps):
        if state is None or mine.terminal(state) or not steps:
            return np.zeros(players)
        joint = list(itertools.product(*(mine.actions(state, each) or [None] for each in range(players))))
        outcomes = [outcome for actions in joint for outcome in mine.outcomes(state, actions)]
        return sum(p * (reward + 0.9 * worth(after, steps - 1)) for p, after, reward in outcomes) / len(joint)

    expected = 0.25 * worth(0, horizon) + 0.75 * worth(1, horizon)
    assert uniform_values(mine, horizon=horizon, discount=0.9) == pytest.approx(expected)


def returns_inside_a_generator(self, state, actions):
    if actions == ("a", "a"):
        yield 1.0, None, 1
    return None, 0


@pytest.mark.parametrize(
    ("mine", "message"),
    [
        (answering(None), r"state 's', actions \('a', 'a'\): it returned None"),
        (answering((1.0, None, 1)), "it returned"),
        (answering([(None, 1)]), r"it lists \(None, 1\)"),
        (answering(((0.5, None, 1), (0.5, None, 0))), "a reward is"),
        (answering([(0.45, None, 0), (0.9, None, 0), (0.45, None, 0)]), "add up to 1.8"),
        (answering([(-0.5, None, 0), (1.5, None, 0)]), "a probability is -0.5"),
        (answering([(math.nan, None, 0)]), "a probability is nan"),
        (answering([("s", 1.0, 0)]), "a probability is 's'"),
        (answering(([1], 0)), "hashable"),
        (answering((None, math.inf)), "finite"),
        (answering((None, "1")), "finite"),
        (answering((None, {0: 1, 1: 2})), "finite"),
        (answering((None, (1, 2, 3))), "each of 2 players"),
        (answering((None, 1), players=3), "each of 3 players"),
        (answering([(0.5, None, 1), (0.5, None, (1, 1))]), "mixes single numbers"),
        (rules(outcomes=returns_inside_a_generator), r"\('a', 'b'\).*must yield every outcome"),
        (rules(outcomes=lambda *_: (None, random.random())), "two answers"),
        (rules(start=lambda self: [(0, 0), (1, 1)]), "return one state"),
        (rules(start=lambda self: {"s": 1.0}), "hashable"),
        (rules(start=lambda self: None), "gives None"),
        (rules(start=lambda self: [(0.5, "s")]), "add up to 0.5"),
        (rules(actions=lambda *_: "stay"), "player 0: it returned 'stay'"),
        (rules(actions=lambda *_: None), "it returned None"),
        (rules(actions=lambda *_: ["a", "a"]), "twice"),
        (rules(actions=lambda *_: [[1]]), "hashable"),
        (rules(actions=lambda self, state: []), "actions.*TypeError"),
        (rules(actions=["a", "b"]), r"need a method actions\(self, state, player\)"),
        (rules(outcomes=Rules.outcomes), "need a method outcomes"),
        (rules(render=lambda self, state: state.x), r"render\(\) failed at state 's'"),
        (rules(state_name=lambda self, state: state.x), r"state_name\(\) failed"),
        (rules(action_name=lambda self, player, action: action.x), r"action_name\(\) failed"),
        (rules(terminal=lambda self, state: state.x), r"terminal\(\) failed"),
        (rules(players="ab"), "players is 'ab'"),
        (rules(players=0), "players is 0"),
        (rules(horizon=2.5), "the horizon is 2.5"),
        (rules(discount=None), "the discount is None"),
    ],
)
def test_mistakes_are_named(mine, message):
    with pytest.raises(InputError, match=message):
        counterplay.load(mine)


@pytest.mark.parametrize(
    ("mine", "message"),
    [
        (counter(), "more than 5,000 outcomes"),
        (counter(discount=0.5), "more than 5,000 outcomes"),
        (rules(start=lambda self: ((0.5**k, k) for k in itertools.count(1))), "start states"),
        (rules(actions=lambda *_: itertools.count()), "actions in one state"),
        (rules(actions=lambda *_: range(10**12)), "actions in one state"),
        (rules(actions=lambda *_: range(1000), players=4), "more than 5,000 outcomes"),
        (rules(outcomes=lambda *_: itertools.repeat((0.0, None, 0))), "outcomes of one joint action"),
    ],
)
def test_endless_rules_are_refused(mine, message):
    with pytest.raises(InputError, match=f"Mine is too large.*{message}.*--max-size"):
        counterplay.load(mine, max_size=5000)


def test_max_size_raises_the_limit_to_the_outcome(monkeypatch):
    monkeypatch.setattr(budget, "MAX_OUTCOMES", 39)
    with pytest.raises(InputError, match="more than 39 outcomes"):
        counterplay.load(counter(horizon=10))
    assert len(counterplay.load(counter(horizon=10), max_size="4e1").table.probability) == 40


@pytest.mark.parametrize(("limit", "message"), [("MAX_SECONDS", "not finished after"), ("MAX_BYTES", "states took")])
def test_time_and_memory_count_only_under_the_default_limit(monkeypatch, limit, message):
    monkeypatch.setattr(budget, "QUIET_SECONDS", -1)
    monkeypatch.setattr(budget, limit, -1)
    with pytest.raises(InputError, match=message):
        counterplay.load(counter(horizon=10))
    assert counterplay.load(counter(horizon=10), max_size=100).state_count == 10


@pytest.mark.parametrize(("terminal", "quiet", "shown"), [(True, 0, True), (False, 0, False), (True, 99, False)])
def test_the_bar_shows_only_when_slow_and_on_a_terminal(monkeypatch, terminal, quiet, shown):
    console = Console(file=io.StringIO(), force_terminal=terminal, _environ={"TERM": "xterm"})
    monkeypatch.setattr(budget, "error_console", lambda: console)
    monkeypatch.setattr(budget, "QUIET_SECONDS", quiet)
    counterplay.load(rules(actions=lambda *_: time.sleep(0.001) or ["a"]))
    assert ("Enumerating" in console.file.getvalue()) == shown


@dataclass(frozen=True)
class Place:
    steps: int


def test_a_game_travels_with_its_renderer():
    from ray import cloudpickle

    mine = rules(
        horizon=3,
        start=lambda self: Place(0),
        outcomes=lambda self, state, actions: (Place(state.steps + 1), 0),
        render=lambda self, state: "." * state.steps + "X",
    )
    assert cloudpickle.loads(cloudpickle.dumps(counterplay.load(mine))).render(2) == "..X"
    assert counterplay.load(rules()).renderer is None


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"is_terminal": lambda self, state: True}, "'is_terminal'; did you mean 'terminal'"),
        ({"discont": 0.5}, "did you mean 'discount'"),
        ({"num_players": 3}, "did you mean 'players'"),
        ({"horizon": property(lambda self: 1 / 0)}, "ZeroDivisionError"),
    ],
)
def test_a_setting_that_would_be_ignored_or_that_fails_is_refused(members, words):
    with pytest.raises(InputError, match=words):
        counterplay.load(rules(**members))


def test_a_member_that_the_rules_use_may_have_any_name():
    mine = rules(gamma=3, outcomes=lambda self, state, actions: [(1.0, None, self.gamma) for _ in range(1)])
    assert counterplay.solve(mine).values == [3, -3]


def test_rules_that_wait_run_out_of_time_too(monkeypatch):
    monkeypatch.setattr(budget, "MAX_SECONDS", 0.3)
    waiting = rules(
        horizon=100, start=lambda self: 0, outcomes=lambda self, n, actions: (time.sleep(0.005) or n + 1, 0)
    )
    with pytest.raises(InputError, match="not finished after"):
        counterplay.load(waiting)
