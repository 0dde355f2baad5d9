"""Any game as a PettingZoo `ParallelEnv`."""

from typing import TYPE_CHECKING, Any

from counterplay.games.errors import InputError
from counterplay.games.loading import GameSource, load

if TYPE_CHECKING:
    from counterplay.games.environment import Environment


def parallel_env(
    game: GameSource,
    *,
    max_steps: int | None = None,
    render_mode: str | None = None,
    replace_illegal: bool = False,
    **settings: Any,
) -> "Environment":
    """A PettingZoo environment that plays `game`. `settings` are those of `load`.

    `max_steps` truncates episodes, for a game with no horizon. `render_mode` is `ansi` or `human`.
    `replace_illegal` plays a random legal action in place of an illegal one, for a trainer that ignores masks.
    """
    try:
        from counterplay.games.environment import Environment
    except ModuleNotFoundError as error:
        raise InputError(f"{error.name} is not installed; install counterplay[pettingzoo]") from error
    return Environment(load(game, **settings), max_steps, render_mode, replace_illegal)
