"""Posterior sampling: gaps, regrets, structured classes and partial observation.

`python benchmarks/bench_posterior.py` prints the table of what γ does.
"""

import json
import math
import statistics
import tempfile
from pathlib import Path

import numpy as np
from harness import Row, quiet_run

import counterplay
from counterplay.agent.posterior.self_play import PosteriorSelfPlay

LEARNERS = ("posterior", "posterior-self-play")
SOCCER = "soccer:horizon=10"
SEEDS = (100, 101, 102)
"""None of these was used to choose a constant."""


def curve(game, agents, episodes, seed):
    """The lines of a run's metrics."""
    with tempfile.TemporaryDirectory() as folder:
        quiet_run(game, agents, episodes=episodes, seed=seed, out=folder, report=False)
        return [json.loads(line) for line in (Path(folder) / "metrics.jsonl").read_text().splitlines()]


def first_within(lines, gap):
    return next((line for line in lines if line["nash_conv"] <= gap), {"episodes": math.inf, "play_seconds": math.inf})


def regret_exponent(lines):
    regrets = np.interp([1e4, 1e5], *np.transpose([(line["episodes"], line["regret"]) for line in lines]))
    return math.log10(regrets[1] / regrets[0])


def gap_after(game, agents, episodes, seed):
    return quiet_run(game, agents, episodes=episodes, seed=seed, report=False).nash_conv


def uniform_gap(game):
    return counterplay.evaluate(game, "uniform").nash_conv


def median_row(what, values, **target):
    return Row(what, statistics.median(values), detail=", ".join(f"{value:.3g}" for value in values), **target)


def against_v_learning(name, runs, gap, rivals):
    """`runs` has the lines of each run, and `rivals` V-learning's results on the same games, stopped at `gap`."""
    reached = [first_within(lines, gap) for lines in runs]
    pairs = list(zip(reached, rivals, strict=True))
    seconds = [line["play_seconds"] / rival.play_seconds for line, rival in pairs]
    yield median_row(f"{name}: seconds to {gap} ÷ V-learning's", seconds, at_most=10)
    episodes = [rival.episodes / line["episodes"] for line, rival in pairs]
    yield median_row(f"{name}: V-learning's episodes to {gap} ÷ its own", episodes)


def random_games():
    games = {seed: f"random:seed={seed}" for seed in SEEDS}
    rivals = [quiet_run(game, episodes=1e8, until=0.03, seed=seed, report=False) for seed, game in games.items()]
    for agent in LEARNERS:
        runs = [curve(game, agent, 1e4, seed) for seed, game in games.items()]
        yield median_row(f"{agent}, random: gap after 10⁴", [lines[-1]["nash_conv"] for lines in runs], at_most=0.03)
        yield from against_v_learning(f"{agent}, random", runs, 0.03, rivals)
    for agents in (["posterior-self-play"], ["posterior", "best-response"]):
        exponents = [regret_exponent(curve(game, agents, 1e5, seed)) for seed, game in games.items()]
        yield median_row(f"{' against '.join(agents)}: exponent of the regret", exponents, at_most=0.6)


def soccer():
    rival = quiet_run(SOCCER, episodes=1e8, until=0.15, seed=SEEDS[0], report=False)
    for agent in LEARNERS:
        lines = curve(SOCCER, agent, 1e5, SEEDS[0])
        yield Row(f"{agent}, soccer: gap after 10⁵", lines[-1]["nash_conv"], at_most=0.15)
        yield from against_v_learning(f"{agent}, soccer", [lines], 0.15, [rival])


def episodes_needed(game, agent, seed):
    """To a tenth of uniform play's gap. Small runs come first, since these games are first evaluated late."""
    goal = uniform_gap(game) / 10
    for episodes in () if agent.endswith("tabular") else (10, 20, 40, 80, 160, 240, 320, 480, 640):
        if gap_after(game, agent, episodes, seed) <= goal:
            return episodes
    return quiet_run(game, agent, episodes=1e6, until=goal, seed=seed, report=False).episodes


def structured_classes():
    for model in ("linear-mixture", "linear", "factored"):
        needs = [
            [episodes_needed(f"{model}:seed={seed}", f"posterior-self-play:model={each}", seed) for seed in SEEDS]
            for each in ("tabular", model)
        ]
        ratio = statistics.median(tabular / own for tabular, own in zip(*needs, strict=True))
        yield Row(
            f"{model}: the tabular class's episodes ÷ its own", ratio, at_least=10, detail=f"{needs[0]} ÷ {needs[1]}"
        )


def partial_observation():
    games = {seed: f"weakly-revealing:seed={seed}" for seed in SEEDS}
    for agent in (*LEARNERS, "posterior-self-play:model=hidden"):
        shares = [gap_after(game, agent, 20_000, seed) / uniform_gap(game) for seed, game in games.items()]
        yield median_row(f"{agent}, weakly-revealing: gap after 20,000 ÷ uniform play's", shares, at_most=0.1)


def memory():
    class Weighed(PosteriorSelfPlay):
        def figures(self):
            return {"bytes": sum(array.nbytes for array in self.snapshot().values())}

    lines = curve("random", Weighed, 1e6, 0)
    early, late = (
        next(line for line in lines if line["episodes"] >= n)["figures"]["agent-0"]["bytes"] for n in (1e5, 1e6)
    )
    yield Row(
        "the learner's memory after 10⁶ episodes ÷ after 10⁵", late / early, at_most=1.1, detail=f"{late:,.0f} bytes"
    )


def measure():
    for topic in (random_games, soccer, structured_classes, partial_observation, memory):
        yield from topic()


def print_effect_of_gamma():
    """The mean self-play regret over four games of each kind, and the acceptance rate."""
    for game, model, episodes in (
        ("random:", "tabular", 3000),
        ("lock:length=4,", "tabular", 1000),
        ("linear-mixture:states=20,", "linear-mixture", 200),
        ("factored:machines=4,", "factored", 300),
        ("weakly-revealing:", "hidden", 300),
    ):
        cells = []
        for gamma in (0, 4, 16, 64):
            agent = f"posterior-self-play:model={model},gamma={gamma},growth=0.04"
            runs = [quiet_run(f"{game}seed={n}", agent, episodes=episodes, seed=n, report=False) for n in range(10, 14)]
            rate = statistics.mean(run.figures.get("agent-0", {}).get("acceptance_rate", 1) for run in runs)
            cells.append(f"{statistics.mean(run.regret for run in runs):.1f} ({rate:.2f})")
        print(f"| `{game[:-1]}`, {model} | {episodes:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    print_effect_of_gamma()
