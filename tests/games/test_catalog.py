"""A known value for each game of the catalog."""

from math import comb

import numpy as np
import pytest

import counterplay
from counterplay import InputError, Policy
from counterplay.games import catalog
from counterplay.solvers.nash import nash_value_iteration


def joint(probabilities):
    return Policy(None, np.array([0]), np.array([probabilities]))


@pytest.mark.parametrize("name", catalog.names())
def test_each_game_describes_itself_and_loads(name):
    entry = catalog.describe(name.upper())
    assert entry.name == name
    assert entry.description.endswith(".") and entry.source.endswith(".") and entry.parameters
    options = ",".join(f"{key}={value}" for key, value in entry.parameters.items())
    assert counterplay.load(f"{name}:{options}").fingerprint == counterplay.load(name).fingerprint


@pytest.mark.parametrize(
    ("game", "value"),
    [
        ("matching-pennies:heads=3", (3 * 1 - 1) / (3 + 1 + 2)),  # (ad − bc) ÷ (a + d − b − c)
        ("big-match:horizon=7", 3.5),
        ("jamming", 2.726039886476),  # PRISM-games, jamming4
        ("inspection:periods=2,inspections=1,fine=3", -1 / 5),  # the matrix [[−1, 3], [0, −1]]
        ("pursuit-evasion:rows=2,columns=2,horizon=3", 1 - (2 / 3) ** 3),  # a guess among 3 squares, each step
        ("oshi-zumo:coins=1,advantage=1,size=0", 1),  # a bid of 2 pushes him off, and the pusher wins
        ("oshi-zumo:coins=2,advantage=-1,size=0", -1),
    ],
)
def test_known_values(game, value):
    assert counterplay.solve(game).values[0] == pytest.approx(value, abs=1e-10)


@pytest.mark.parametrize(
    ("game", "nash_conv"),
    [
        ("soccer", 1.63915685),
        ("goofspiel:cards=4", 1.5),  # these three are OpenSpiel's figures
        ("goofspiel:cards=5", 1.6),
        ("oshi-zumo:coins=5,size=1", 1.3),
        ("public-goods:players=5,levels=3", 5 * 0.4 * 0.5),  # each saves 1 − share of a mean gift of ½
    ],
)
def test_known_gaps_of_uniform_play(game, nash_conv):
    assert counterplay.evaluate(game, "uniform").nash_conv == pytest.approx(nash_conv)


def test_soccer_from_each_start():
    game = counterplay.load("soccer")
    assert (game.state_count, game.state_name(0)) == (760, "A(2,1) B(1,3) ball A")
    assert game.named_actions(1) == ("up", "down", "left", "right", "stay")
    assert nash_value_iteration(game).value[:2] == pytest.approx([0.43638483, -0.43638483])
    assert game.render(0).splitlines()[3].split() == [".", "A*", ".", ".", "."]


def test_rock_paper_scissors_with_a_stronger_rock():
    # Each action is played in proportion to the stake between the other two.
    assert counterplay.solve("rock-paper-scissors:rock=2").policies[0].probabilities[0] == pytest.approx(
        [0.25, 0.5, 0.25]
    )


@pytest.mark.parametrize(("periods", "inspections"), [(5, 2), (9, 4), (4, 0), (3, 3)])
def test_inspection_follows_its_closed_form(periods, inspections):
    value = -comb(periods - 1, inspections) / sum(comb(periods, used) for used in range(inspections + 1))
    game = f"inspection:periods={periods},inspections={inspections}"
    assert counterplay.solve(game).values[0] == pytest.approx(value)


def test_a_traffic_light_is_a_correlated_equilibrium():
    light = counterplay.evaluate("traffic-light", joint([[0, 0.5], [0.5, 0]]))
    assert (light.values, light.ce_gap) == ([0.5, 0.5], 0)
    assert counterplay.evaluate("traffic-light", "uniform").values == [-24.75, -24.75]


def test_shapleys_game():
    off_diagonal = counterplay.evaluate("shapley:weighted=false", joint((1 - np.eye(3)) / 6))
    assert [*off_diagonal.values, off_diagonal.ce_gap] == pytest.approx([0.5, 0.5, 0])
    assert counterplay.evaluate("shapley", joint(np.full((3, 3), 1 / 9))).ce_gap == pytest.approx(1 / 3)


def test_both_walkers_can_arrive_but_not_early():
    assert counterplay.solve("crossing:horizon=4").values == pytest.approx([1, 1])
    assert counterplay.solve("crossing:horizon=3").values == pytest.approx([0, 0])
    # On 2 × 2, three of the nine first moves collide: at either start, or in a swap.
    assert counterplay.evaluate("crossing:size=2,horizon=1", "uniform").values == pytest.approx([-0.5 / 3] * 2)


def test_random_games():
    assert counterplay.load("random").table.reward[0, 0] != counterplay.load("random:seed=1").table.reward[0, 0]
    assert counterplay.load("random").zero_sum and not counterplay.load("random:general_sum=true").zero_sum
    counts = {counterplay.load(f"random:players=3,min_actions=2,actions=4,seed={k}").action_counts for k in range(9)}
    assert set(np.ravel(list(counts))) == {2, 3, 4} and any(len(set(each)) > 1 for each in counts)


@pytest.mark.parametrize(
    ("game", "max_size"), [("random:states=1e12", None), ("random", 1499), ("public-goods:players=30", None)]
)
def test_sizes_past_the_limit_are_refused(game, max_size):
    with pytest.raises(InputError, match="--max-size"):
        counterplay.load(game, max_size=max_size)
