"""What a seat is shown. Nothing reaches a player except through here."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from counterplay.games.model import Game
from counterplay.games.types import Bools, Ints
from counterplay.protocol.messages import Bounds, Request, Result, Seating, View, all_legal
from counterplay.server.batch import Played


def seating_of(game: Game, seats: tuple[int, ...]) -> Seating:
    assert game.horizon is not None
    low, high = game.return_bounds
    rewards = game.paid_rewards
    return Seating(
        game=game.name,
        seats=seats,
        player_names=tuple(map(game.player_name, range(game.players))),
        action_names=tuple(map(game.named_actions, range(game.players))),
        state_count=game.state_count,
        horizon=game.horizon,
        discount=float(game.discount),
        by_step=game.by_step,
        zero_sum=game.zero_sum,
        bounds=tuple(
            Bounds(
                low[seat].copy(),
                high[seat].copy(),
                float(rewards[:, seat].min()),
                float(rewards[:, seat].max()),
            )
            for seat in seats
        ),
        observation_count=game.observation_count,
    )


def list_legal(mask: Bools, names: Sequence[str]) -> str:
    """One state's legal actions, for an error message."""
    legal = np.flatnonzero(mask)
    listed = ", ".join(f"{number} ({names[number]})" for number in legal[:30])
    return f"the legal actions are {listed}{', …' if len(legal) > 30 else ''}"


class Sight:
    """Makes views and results."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._unrestricted = [bool(mask.all()) for mask in game.legal]
        self._render = lru_cache(maxsize=2**14)(game.render)

    def view(self, step: int, states: Ints, seats: tuple[int, ...], request: Request) -> View:
        own = self._legal(seats[0], states)
        masks = None
        if request.sees_others or self._game.players == 1:
            masks = tuple(own if each == seats[0] else self._legal(each, states) for each in range(self._game.players))
        if not request.sees_text:
            return View(step, states, own, masks)
        listed = states.tolist()
        names, boards = tuple(map(self._game.state_name, listed)), tuple(map(self._render, listed))
        return View(step, states, own, masks, names, boards)

    def result(self, played: Played, seats: tuple[int, ...], request: Request) -> Result:
        moves = played.moves if request.sees_others else None
        return Result(played.rewards[seats[0] : seats[-1] + 1], played.ended, moves)

    def _legal(self, player: int, states: Ints) -> Bools:
        if self._unrestricted[player]:
            return all_legal.mask(len(states), self._game.action_counts[player])
        mask: Bools = np.take(self._game.legal[player], states, axis=0)
        mask.flags.writeable = False
        return mask
