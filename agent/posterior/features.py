"""What a user tells a structured class about a game: the arrays of `features=FILE`, or a catalog game's own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import BeforeValidator, InstanceOf

from counterplay.agent.posterior.experience import Experience
from counterplay.agent.posterior.layout import Layout, all_legal, ruled_out
from counterplay.agent.posterior.rewards import CountedRewards, KnownRewards, LinearRewards, Rewards
from counterplay.agent.posterior.stateful import Stateful
from counterplay.games.arrays import shaped
from counterplay.games.catalog._structure import structure_of
from counterplay.games.errors import InputError, unknown
from counterplay.games.model import MAX_SIZE, Game
from counterplay.games.storage import read_arrays
from counterplay.games.table import END
from counterplay.games.types import Arrays, Floats
from counterplay.protocol.messages import Seating

REWARD_NAMES = ("rewards", "reward_features")


def _read(source: Any) -> Arrays | None:
    if source is None:
        return None
    given = source if isinstance(source, Mapping) else read_arrays(Path(str(source)).expanduser())
    arrays = {name: np.asarray(array) for name, array in given.items()}
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise InputError(f"{name} must hold finite real numbers")
    return arrays


FeaturesOption: TypeAlias = Annotated[InstanceOf[dict] | None, BeforeValidator(_read)]  # type: ignore[type-arg]


def given_features(features: Arrays | None, seating: Seating, model: str, names: tuple[str, ...]) -> Arrays:
    """The user's arrays, or else those that the catalog publishes for this game."""
    arrays = structure_of(seating.game, model) if features is None else features
    if arrays is None:
        raise InputError(
            f"give the game's structure, as in model=({model}:features=FILE.npz), with the array {names[0]}"
        )
    for extra in sorted(arrays.keys() - {*names, *REWARD_NAMES}):
        raise unknown("array", extra, (*names, *REWARD_NAMES))
    return arrays


def by_feature(arrays: Arrays, name: str, *shape: int) -> Floats:
    """An array of `shape` with one more axis at the end, of any length."""
    width = max(1, arrays[name].shape[-1]) if name in arrays and arrays[name].ndim else 1
    return shaped(arrays, name, (*shape, width)).astype(np.float64)


def rewards_of(arrays: Arrays, seating: Seating, eta: float) -> Rewards:
    """Known if `rewards` are given, linear if `reward_features` are, and otherwise learned cell by cell."""
    grid = (seating.state_count, *seating.action_counts)
    if all(name in arrays for name in REWARD_NAMES):
        raise InputError("give rewards or reward_features, but not both")
    if "rewards" in arrays:
        return KnownRewards(shaped(arrays, "rewards", grid).astype(np.float64).ravel())
    if "reward_features" in arrays:
        features = by_feature(arrays, "reward_features", *grid)
        return LinearRewards(seating, eta, features.reshape(-1, features.shape[-1]))
    return CountedRewards(seating, eta, int(np.prod(grid)))


class DenseGames(Stateful):
    """Makes games from full transition matrices. They start where play has been seen to start."""

    def __init__(self, seating: Seating) -> None:
        states, (first, second) = seating.state_count, seating.action_counts
        if seating.by_step or seating.observation_count:
            raise InputError("it needs a fully observable game whose rules do not vary by step; try model=tabular")
        if (size := states * first * second * states) > MAX_SIZE:
            raise InputError(f"each model would have {size:,} outcomes, and the limit is {MAX_SIZE:,}")
        sizes, next_state = np.full(size // states, states), np.tile(np.arange(states, dtype=np.int32), size // states)
        self._layout = Layout(seating, all_legal(seating), sizes, next_state, np.ones(states, np.bool_))
        self._starts = np.full(states, 1 / states)

    def observe(self, experience: Experience) -> None:
        check_unrestricted(experience)
        np.add.at(self._starts, experience.states[experience.steps == 0], 1)

    def game(self, transitions: Floats, rewards: Floats) -> Game:
        return self._layout.game(self._starts / self._starts.sum(), transitions.ravel(), rewards)


def check_unrestricted(experience: Experience) -> None:
    if (ended := experience.next_states == END).any():
        raise ruled_out(f"an episode ended before the horizon, in state {experience.states[ended][0]}")
    for legal in experience.legal:
        if not legal.all():
            raise ruled_out(f"some actions are illegal in state {experience.states[legal.all(axis=1).argmin()]}")
