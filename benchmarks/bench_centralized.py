"""The optimistic learners' gaps, and Nash Q-learning's speed. The constants were chosen on random seeds 0 to 2."""

import time

from harness import Row, quiet_run

SEEDS = range(11, 21)
PEER_SECONDS = 5.0


def correlated_q_steps_per_second():
    """Two of OpenSpiel's Correlated-Q learners on its own soccer."""
    from open_spiel.python import rl_environment
    from open_spiel.python.algorithms.tabular_multiagent_qlearner import CorrelatedEqSolver, MultiagentQLearner

    environment = rl_environment.Environment("markov_soccer", horizon=100)
    counts = [environment.action_spec()["num_actions"]] * 2
    learners = [MultiagentQLearner(player, 2, counts, CorrelatedEqSolver(is_cce=True)) for player in range(2)]
    steps, started = 0, time.perf_counter()
    while time.perf_counter() - started < PEER_SECONDS:
        now, actions = environment.reset(), [None, None]
        while not now.last():
            actions = [learner.step(now, actions).action for learner in learners]
            now = environment.step(actions)
            steps += 1
        for learner in learners:
            learner.step(now, actions)
    return steps / (time.perf_counter() - started)


def measure():
    for agent, target in (("optimistic-nash-vi", 0.03), ("nash-q", 0.15)):
        gaps = [
            quiet_run(f"random:seed={seed}", agent, episodes=1e5, seed=seed, report=False).nash_conv for seed in SEEDS
        ]
        detail = ", ".join(f"{gap:.2g}" for gap in gaps)
        yield Row(
            f"{agent}: gap on random games after 1e5, worst of {len(gaps)}", max(gaps), at_most=target, detail=detail
        )

    peer = correlated_q_steps_per_second()
    for where, in_process in (("in process", True), ("on Ray", False)):
        result = quiet_run("soccer", "nash-q", episodes=1e6, seed=0, in_process=in_process, report=False)
        speed = result.steps / result.play_seconds
        yield Row(
            f"nash-q on soccer {where}, 1e6 episodes: steps a second ÷ OpenSpiel's Correlated-Q",
            speed / peer,
            at_least=100,
            detail=f"{speed:,.0f} and {peer:,.0f}",
        )
