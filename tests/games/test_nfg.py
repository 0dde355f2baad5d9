import itertools
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterplay import InputError, load, solve

HEAD = 'NFG 1 R "A test" { "Ann" "Bo" }\n'
OUTCOMES = (
    HEAD + '{ { "up" "down" } { "left" "" "a \\"b\\" {c}" } }\n"a comment"\n{ { "win" 3, -1/2 } { "" 1e1 2.5 } }\n'
)


def read(text, **options):
    Path("game.nfg").write_text(text, encoding="utf-8")
    return load("game.nfg", **options)


def test_the_outcome_layout_pays_nothing_for_outcome_zero():
    game = read(OUTCOMES + "1 0 2 2 0 1")
    assert game.table.reward.reshape(2, 3, 2).tolist() == [
        [[3, -0.5], [10, 2.5], [0, 0]],
        [[0, 0], [10, 2.5], [3, -0.5]],
    ]
    assert game.action_names == [["up", "down"], ["left", "2", 'a "b" {c}']]
    assert game.player_names == ["Ann", "Bo"]


def test_payoffs_that_sum_to_two_are_solved_as_zero_sum_and_can_be_repeated():
    text = "\ufeff" + HEAD.replace("R", "D") + "{ 2 2 }\r\n3 -1 0 2 0 2 1 1\r\n"
    assert read(text).zero_sum
    assert solve(read(text)).values == pytest.approx([0.75, 1.25])
    assert solve(read(text, horizon=4)).values == pytest.approx([3, 5])
    assert read(text, horizon=math.inf, discount=0.5).horizon is None


@given(st.lists(st.integers(1, 3), min_size=1, max_size=4), st.booleans(), st.integers(0, 99))
def test_the_first_players_strategy_varies_fastest(counts, by_outcome, seed):
    payoffs = np.random.default_rng(seed).integers(-9, 9, (*counts, len(counts)))
    cells = [" ".join(map(str, payoffs[at[::-1]])) for at in itertools.product(*map(range, counts[::-1]))]
    if by_outcome:
        cells = ["{", *(f'{{ "" {cell} }}' for cell in cells[::-1]), "}", *map(str, range(len(cells), 0, -1))]
    players = '"" ' * len(counts)
    game = read(f'NFG 1 R "" {{ {players}}} {{ {" ".join(map(str, counts))} }} {" ".join(cells)}')
    assert game.table.reward.reshape(payoffs.shape).tolist() == payoffs.tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "{ 2 2 }\n1 2 3 4 5 6\n", "line 3, column 12: the file ends after 6 payoffs.*needs 8"),
        (HEAD + "{ 2 2 }\n1 2 3 4 5 6 7 8 9 10", "line 3, column 17: .*after the 8 payoffs"),
        (HEAD + "{ 1 1 }\n1 nan", "line 3, column 3: expected a payoff"),
        (HEAD + "{ 1 1 }\n1 1/0", "expected a payoff"),
        (HEAD + "{ 2 }", "strategies of player 2"),
        (HEAD + "{ 2 0 }", "at least one"),
        (HEAD + "{ 2 2 2 }", "expected }"),
        (HEAD + "{ 1000000 1000000 }\n1 2", "1,000,000,000,000 cells"),
        (OUTCOMES + "1 0 2 3 0 1", "line 5, column 7: .*from 0 to 2"),
        (OUTCOMES + "1 0 2", "after 3 outcome numbers"),
        (OUTCOMES.replace("3, -1/2", "3"), "expected a payoff"),
        (OUTCOMES.replace("3, -1/2", "3, 4, 5"), "one payoff for each of 2"),
        ('EFG 2 R "A tree"', "expected NFG"),
        ('NFG 1 R "A title', "never closed"),
        ('NFG 1 R "" { } { }', "0 players"),
    ],
)
def test_a_fault_is_named_with_its_position(text, message):
    with pytest.raises(InputError, match=f"game.nfg: .*{message}"):
        read(text)


def test_a_file_cut_anywhere_is_refused():
    whole = OUTCOMES + "1 0 2 2 0 1"
    for end in range(len(whole)):
        with pytest.raises(InputError, match="line"):
            read(whole[:end])
