"""V-learning's gaps. The constants were tuned on soccer, and on other random games than these."""

import statistics

import numpy as np
from harness import Row, quiet_run

import counterplay

SEEDS = range(1, 6)


def awkward_game():
    """Unequal action sets, illegal actions, early ends, a discount, and rewards in the tens."""
    rng = np.random.default_rng(1)
    legal = [rng.random((8, count)) < 0.7 for count in (3, 5)]
    legal[0][:, 0] = legal[1][:, 4] = True
    return counterplay.load(
        transitions=rng.dirichlet(np.full(8, 0.5), (8, 3, 5)),
        rewards=rng.integers(-40, 70, (8, 3, 5)),
        initial=np.arange(8) == 0,
        terminal=np.arange(8) == 7,
        legal_0=legal[0],
        legal_1=legal[1],
        horizon=6,
        discount=0.9,
    )


def gaps(game, episodes, seeds=SEEDS, agent="v-learning", gap="nash_conv"):
    """One for each seed. `{}` in the game's name stands for the seed."""
    games = [game.format(seed) if isinstance(game, str) else game for seed in seeds]
    runs = zip(games, seeds, strict=True)
    return [getattr(quiet_run(game, agent, episodes=episodes, seed=seed, report=False), gap) for game, seed in runs]


def row(what, pick, values, at_most):
    return Row(what, pick(values), at_most=at_most, detail=", ".join(f"{value:.3g}" for value in values))


def measure():
    yield row("V-learning: gap on soccer after 1e6, worst of 5 seeds", max, gaps("soccer", 1e6), 0.25)
    found = gaps("soccer", 1e7)
    above = sum(gap > 0.02 for gap in found)
    yield row(f"V-learning: gap on soccer after 1e7, median of 5 seeds ({above} above)", statistics.median, found, 0.02)
    found = gaps("random:seed={}", 1e6, range(1, 16))
    yield row("V-learning: gap on random games after 1e6, median of 15", statistics.median, found, 0.025)

    game = awkward_game()
    uniform = counterplay.evaluate(game, "uniform").nash_conv
    shares = [gap / uniform for gap in gaps(game, 3e5)]
    yield row("V-learning: share of uniform play's gap on an awkward game after 3e5, worst of 5", max, shares, 0.1)

    found = gaps("random:players=3,states=10,min_actions=2,actions=4,horizon=4,seed={}", 2e6, gap="cce_gap")
    yield row("V-learning: CCE gap on three-player games after 2e6, worst of 5", max, found, 0.05)
    found = gaps("shapley", 2e6, agent="v-learning-swap", gap="ce_gap")
    yield row("Swap V-learning: CE gap on Shapley's game after 2e6, worst of 5 seeds", max, found, 0.02)
