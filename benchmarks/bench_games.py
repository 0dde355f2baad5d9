"""Enumerating games: against OpenSpiel on its own games, with the conversion counted, and at growing sizes."""

import json
import math
import sys
import tempfile
import tracemalloc
from pathlib import Path

from harness import Row, call, seconds, side_by_side

import counterplay

SOCCER = "markov_soccer(horizon=5)"
GOOFSPIEL = "goofspiel(num_cards=5,points_order=descending)"

ENDLESS = """
from counterplay import Rules

class Counter(Rules):
    discount = 0.9
    def start(self): return 0
    def actions(self, state, player): return [0]
    def outcomes(self, state, actions): return state + 1, 0

class Diary(Counter):
    def start(self): return ()
    def outcomes(self, state, actions): return (*state, actions), 0

class Generator(Counter):
    def outcomes(self, state, actions):
        while True:
            state += 1
            yield 0.5**state, state, 0
"""

REFUSAL = """
import json, resource, sys, counterplay
try:
    counterplay.load(sys.argv[1])
except counterplay.InputError as error:
    assert "too large" in str(error), error
    print(json.dumps(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)))
"""


def measure():
    counterplay.solve("openspiel:goofspiel(num_cards=2)")  # compiling does not count
    counterplay.evaluate("openspiel:markov_soccer(horizon=2)", "uniform")
    yield from refusals()  # first, since a child's peak memory starts from its parent's
    yield exploitability()
    yield solving()
    yield from scaling()


def against_openspiel(what, ours, theirs):
    """The peer takes many seconds, so it runs once, between two sets of our runs."""
    answers = {}
    (before,) = side_by_side(lambda: answers.update(ours=ours()))
    peer = seconds(lambda: answers.update(theirs=theirs()))
    own = (before + side_by_side(ours)[0]) / 2
    assert math.isclose(answers["ours"], answers["theirs"], abs_tol=1e-5), answers
    return Row(what, peer / own, at_least=20, detail=f"{own:.3f} s against {peer:.1f} s")


def exploitability():
    """No goal can be scored this early, so both sides find 0 after walking the game. The tests check real gaps."""
    import pyspiel

    def theirs():
        game, uniform = pyspiel.load_game(SOCCER), pyspiel.UniformPolicy()
        return pyspiel.TabularBestResponseMDP(game, uniform).nash_conv().nash_conv

    return against_openspiel(
        f"NashConv of `{SOCCER}`, times as fast as OpenSpiel's `TabularBestResponseMDP`",
        lambda: counterplay.evaluate(f"openspiel:{SOCCER}", "uniform").nash_conv,
        theirs,
    )


def solving():
    import pyspiel
    from open_spiel.python.algorithms.value_iteration import value_iteration

    def theirs():
        game = pyspiel.load_game(GOOFSPIEL)
        return value_iteration(game, depth_limit=-1, threshold=1e-6)[str(game.new_initial_state())]

    return against_openspiel(
        f"Solving `{GOOFSPIEL}`, times as fast as OpenSpiel's `value_iteration`",
        lambda: counterplay.solve(f"openspiel:{GOOFSPIEL}").values[0],
        theirs,
    )


def scaling():
    small, large = (f"soccer:rows={rows},columns={columns},horizon=50" for rows, columns in ((5, 6), (8, 12)))
    counterplay.load(small)  # imports do not count
    states, peaks = [], []
    for game in (small, large):
        tracemalloc.start()
        states.append(counterplay.load(game).state_count)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    times = side_by_side(lambda: counterplay.load(small), lambda: counterplay.load(large))
    growth, sizes = states[1] / states[0], f"{states[0]:,} and {states[1]:,} states"
    for what, (less, more), unit in (("Time", times, "s"), ("Memory", [peak / 1e6 for peak in peaks], "MB")):
        detail = f"{less:.3g} {unit} and {more:.3g} {unit}, for {sizes}"
        yield Row(f"{what} to enumerate ten times the states", 10 * more / less / growth, at_most=13, detail=detail)


def refusals():
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "endless.py")
        rules.write_text(ENDLESS)
        yield refusal("`openspiel:chess`", "openspiel:chess")
        yield refusal("rules that count for ever", f"{rules}:Counter")
        yield refusal("rules whose state grows for ever", f"{rules}:Diary")
        yield refusal("an endless generator of outcomes", f"{rules}:Generator")


def refusal(what, game):
    printed = []
    taken = seconds(lambda: printed.append(call([sys.executable, "-c", REFUSAL, game])))
    return Row(f"Seconds to refuse {what}", taken, at_most=20, detail=f"{json.loads(printed[0]) / 1e9:.1f} GB at most")
