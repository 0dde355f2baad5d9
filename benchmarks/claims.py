"""Measures three claims of the theory, draws them into docs/images/, and prints the tables of docs/theory.md.

Usage: python benchmarks/claims.py [rates | actions | players]...
"""

import json
import statistics
import sys
import tempfile
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

import matplotlib
import numpy as np
from harness import quiet_run

import counterplay
from counterplay.agent.recipes import recipe_of
from counterplay.coordinator.compare.plot import draw_gaps
from counterplay.coordinator.report.figures import add_legend, line_style, paper_figure
from counterplay.coordinator.report.measures import rounding_error

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"
LEARNERS = [
    *("v-learning", "v-learning-swap", "optimistic-nash-vi", "nash-q", "minimax-q", "q-learning"),
    *("posterior", "posterior-self-play", "exp3"),
]
STYLES = {learner: line_style(index) for index, learner in enumerate(LEARNERS)}
GUIDE = {"color": "0.55", "linewidth": 0.7, "zorder": 1}
SEEDS = 5
GAP = 0.1
"""The gap whose cost in episodes is measured."""
MOST_EPISODES = 2_000_000


def coin_game(chances):
    """A matrix game in which player 0 wins 1 with these chances, and otherwise 0. The noise is what takes episodes."""
    probabilities = np.stack([chances, 1 - chances], axis=-1)[None]
    return counterplay.load(
        next_states=np.zeros(probabilities.shape, int),
        next_probs=probabilities,
        outcome_rewards=np.broadcast_to([1.0, 0.0], probabilities.shape),
        initial=[1.0],
        horizon=1,
    )


def random_coins(actions, seed):
    return coin_game(np.random.default_rng(seed).random((actions, actions)))


def one_good_action(actions, seed):
    """Each player has one action that moves the chance of winning its way by 0.2, whatever the other does."""
    row, column = np.eye(actions)[np.random.default_rng(seed).integers(actions, size=2)]
    return coin_game(0.5 + 0.2 * (row[:, None] - column))


def rates():
    """The gap against episodes, and its slope over the last tenfold of them."""
    games = {"Random 10 × 10 coin game": random_coins(10, 0), "Random Markov game": counterplay.load("random:seed=11")}
    table = {learner: [] for learner in LEARNERS}
    with picture("claim-rates", LEARNERS, rows=2) as figure:
        panels = figure.subplots(2, 2, sharey="row", height_ratios=(5, 3))
        for (curves, slopes), (title, game) in zip(panels.T, games.items(), strict=True):
            learners = [learner for learner in LEARNERS if learner != "exp3" or game.horizon == 1]
            with tempfile.TemporaryDirectory() as out:
                options = {"seeds": SEEDS, "episodes": 3e5, "out": out, "in_process": True, "progress": False}
                compared = counterplay.compare(game, learners, **options)
            matches = {learner: [each for each in compared.matches if each.agent == learner] for learner in learners}
            draw_gaps(curves, matches, "episodes", "nash_conv", rounding_error(game))
            curves.set(title=title, xlim=(100, None), ylim=(3e-4, 5))
            guide(curves, (3e3, 3e5), 0.01, -0.5, "slope −½", below=True)
            slopes.axvline(-0.5, **GUIDE)
            for place, summary in enumerate(compared.summaries):
                slope, style = summary.slope, STYLES[summary.agent] | {"linestyle": "none"}
                slopes.hlines(place, slope.low, slope.high, color=style["color"])
                slopes.plot(slope.median, place, **style)
                table[summary.agent] += [f"{summary.gap.median:.2g}", f"{slope.median:+.2f}".replace("-", "−")]
            slopes.set(xlabel="Fitted slope, beside −½", ylim=(len(LEARNERS) - 0.5, -0.5))
            slopes.set_yticks(range(len(LEARNERS)), LEARNERS)
    print_table(["Coin game: gap", "slope", "Markov game: gap", "slope"], table)


def actions():
    """The episodes needed as both players' actions grow."""
    sizes, learners = (2, 4, 8, 16, 32), LEARNERS[:4]
    families = {"One good action each": one_good_action, "Random coin games": random_coins}
    with picture("claim-actions", learners) as figure:
        for axes, (title, family) in zip(figure.subplots(1, 2, sharey=True), families.items(), strict=True):
            table = {}
            for learner in learners:
                counts = [[settles(family(size, seed), learner, seed) for seed in range(SEEDS)] for size in sizes]
                medians = draw_spread(axes, sizes, counts, learner)
                power = np.polyfit(np.log(sizes[-3:]), np.log(medians[-3:]), 1)[0]
                table[learner] = [*(f"{median:,.0f}" for median in medians), f"{power:.1f}"]
            axes.set(title=title, yscale="log", xlabel="Actions of each player")
            axes.set_ylabel(f"Episodes to stay below a gap of {GAP}")
            axes.set_xscale("symlog", base=2, linthresh=1)  # a plain log axis would get ticks at 1, 2 and 5
            axes.set_xticks(sizes, map(str, sizes))
            axes.set_xlim(1.8, 36)
            guide(axes, (8, 32), 20, 1, "max{A, B}", below=True)
            guide(axes, (8, 32), 20, 2, "A·B")
            axes.label_outer()
            print_table([*map(str, sizes), f"Power, from {sizes[-3]} on"], table, title)


def players():
    """Memory and episodes as players with five actions each are added to the public goods game."""
    sizes, learners = (2, 3, 4, 5, 6), LEARNERS[:3]
    games = [counterplay.load(f"public-goods:players={size},levels=5") for size in sizes]
    memory_table, episodes_table = {}, {}
    with picture("claim-players", learners) as figure:
        memory, episodes = figure.subplots(1, 2)
        for learner in learners:
            runs = [[run_to_gap(game, weighed(learner), seed) for seed in range(SEEDS)] for game in games]
            weights = [[sum(own["bytes"] for own in run.figures.values()) for run in each] for each in runs]
            counts = [[run.episodes for run in each] for each in runs]
            memory_table[learner] = [f"{median:,.0f}" for median in draw_spread(memory, sizes, weights, learner)]
            episodes_table[learner] = [f"{median:,.0f}" for median in draw_spread(episodes, sizes, counts, learner)]
        memory.set(xlabel="Players", xticks=sizes, yscale="log", ylabel="Bytes learned, all agents together")
        episodes.set(xlabel="Players", xticks=sizes, yscale="log", ylabel=f"Episodes to a gap of {GAP}")
    print_table(list(map(str, sizes)), memory_table, "Bytes")
    print_table(list(map(str, sizes)), episodes_table, "Episodes")


def weighed(learner):
    """The learner, reporting the size of its snapshot."""

    class Weighed(recipe_of(learner).kind):
        def figures(self):
            return {"bytes": sum(np.asarray(array).nbytes for array in self.snapshot().values())}

    return Weighed


def settles(game, learner, seed):
    """The episodes after which the gap stays below `GAP`, for at least as many again. A first dip may be luck."""
    episodes = 2_000 * max(game.action_counts)
    while episodes <= MOST_EPISODES:
        with tempfile.TemporaryDirectory() as out:
            quiet_run(game, learner, episodes=episodes, seed=seed, out=out, report=False, keep_episodes=1)
            lines = list(map(json.loads, Path(out, "metrics.jsonl").read_text().splitlines()))
        settled = list(takewhile(lambda line: line["nash_conv"] <= GAP, reversed(lines)))
        if settled and 2 * settled[-1]["episodes"] <= episodes:
            return settled[-1]["episodes"]
        episodes *= 5
    raise SystemExit(f"{learner} did not stay below a gap of {GAP} in {game}")


def run_to_gap(game, learner, seed):
    run = quiet_run(game, learner, until=GAP, episodes=MOST_EPISODES, seed=seed, report=False, keep_episodes=1)
    if run.episodes == MOST_EPISODES:
        raise SystemExit(f"{learner} did not reach a gap of {GAP} in {game}")
    return run


@contextmanager
def picture(name, learners, rows=1):
    with paper_figure(IMAGES / f"{name}.png", rows=rows) as figure:
        matplotlib.rcParams["savefig.dpi"] = 130
        yield figure
        add_legend(figure, {learner: STYLES[learner] for learner in learners})


def draw_spread(axes, sizes, samples, learner):
    """Draw the median of each size's samples, and a band from the least to the most. Return the medians."""
    medians, style = list(map(statistics.median, samples)), STYLES[learner]
    axes.fill_between(sizes, np.min(samples, 1), np.max(samples, 1), color=style["color"], alpha=0.12, linewidth=0)
    axes.plot(sizes, medians, **style)
    return medians


def guide(axes, span, first, power, label, below=False):
    """A grey line that starts at the height `first` and grows with this power."""
    last = first * (span[1] / span[0]) ** power
    axes.plot(span, (first, last), **GUIDE)
    axes.annotate(
        label, (span[1], last), (0, -18 if below else 3), textcoords="offset points", ha="right", color="0.35"
    )


def print_table(columns, rows, corner="Learner"):
    print(f"\n| {corner} | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for learner, cells in rows.items():
        print(f"| `{learner}` | {' | '.join(cells + [''] * (len(columns) - len(cells)))} |", flush=True)


CLAIMS = {"rates": rates, "actions": actions, "players": players}

if __name__ == "__main__":
    if not CLAIMS.keys() >= set(sys.argv[1:]):
        raise SystemExit(__doc__)
    for claim in sys.argv[1:] or CLAIMS:
        CLAIMS[claim]()
