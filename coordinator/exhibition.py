"""A person against an opponent, in this process, with no run folder."""

import contextlib
import math
from pathlib import Path

from counterplay.agent.guest import Visit
from counterplay.agent.recipes import recipe_of
from counterplay.coordinator.lineup import SeatSource, require_horizon
from counterplay.coordinator.plan import Plan
from counterplay.coordinator.referee import Referee
from counterplay.coordinator.roles import ServerRole
from counterplay.coordinator.settings import RunSettings
from counterplay.games.errors import InputError
from counterplay.games.model import Game


def play_against(game: Game, against: str | None, seat: int, episodes: str | None, seed: str | None) -> Visit:
    """`against` is a spec, or a folder of policy files. It fills every seat but the person's."""
    require_horizon(game)
    if not 0 <= seat < game.players:
        raise InputError(f"--seat {seat}: the game's seats are 0 to {game.players - 1}")
    if against is None and game.players > 1 and not game.zero_sum:
        raise InputError(
            "only a two-player zero-sum game has one solved opponent; choose one, as in --against v-learning"
        )
    values = Referee(game).game_values
    sources: list[SeatSource] = [
        Path(against, f"policy-{each}.npz") if against and Path(against).is_dir() else against or "nash"
        for each in range(game.players)
    ]
    sources[seat] = recipe_of("human", value=values and values[seat])
    plan = Plan(
        game,
        sources,
        RunSettings.checked(episodes=episodes, seed=seed, in_process=True, invites=False, keep_episodes=1),
    )
    with plan.stage() as stage:
        stage.set_up({})
        with contextlib.suppress(KeyboardInterrupt):
            stage.play(plan.settings.episodes, math.inf)
        tally = stage.ask_server(ServerRole.tally)
    return Visit(seat, tally.episodes, tally.total_return(seat) / tally.episodes if tally.episodes else None)
