"""Mean returns from the tally, with or without forfeits."""

from collections.abc import Sequence

from counterplay.games.model import Game
from counterplay.server.tally import Sitting


def voided_by_seat(game: Game, sittings: Sequence[Sitting]) -> list[int]:
    return [sum(each.voided for each in sittings if each.seat == seat) for seat in range(game.players)]


def scores_by_seat(game: Game, sittings: Sequence[Sitting], forfeit: bool) -> list[float | None]:
    """A forfeit is the leaver's worst return. In a zero-sum game its opponent gets the best."""
    low, high = (bound[:, 0] for bound in game.return_bounds)
    forfeits = voided_by_seat(game, sittings) if forfeit else [0] * game.players
    scores: list[float | None] = []
    for seat in range(game.players):
        lost, won = forfeits[seat], forfeits[1 - seat] if game.zero_sum else 0
        own = [each for each in sittings if each.seat == seat]
        total = sum(each.total_return for each in own) + lost * low[seat] + won * high[seat]
        count = sum(each.episodes for each in own) + lost + won
        scores.append(float(total / count) if count else None)
    return scores
