"""`solve`."""

from typing import TYPE_CHECKING, Annotated

import typer

import counterplay
from counterplay.cli import options
from counterplay.cli.output import gap_rows, print_json, print_rows, working

if TYPE_CHECKING:
    from counterplay.games.model import Game
    from counterplay.solvers.solution import Solution

KINDS = {"nash": "Nash equilibrium", "cce": "coarse correlated equilibrium", "ce": "correlated equilibrium"}
MAX_MOVES_SHOWN = 8


def solve(
    game: options.Game,
    out: options.Out = None,
    equilibrium: Annotated[
        str | None,
        typer.Option(metavar="nash|cce|ce", help="Unless given, nash for a zero-sum game and cce for any other."),
    ] = None,
    weights: Annotated[
        str | None,
        typer.Option(metavar="W0,W1,…", help="How much each player counts in the total that a CCE or CE maximizes."),
    ] = None,
    horizon: options.Horizon = None,
    discount: options.Discount = None,
    max_size: options.MaxSize = None,
    json: options.Json = False,
) -> None:
    """Compute an exact equilibrium."""
    from counterplay.solvers.evaluation import without_noise

    with working():
        loaded = counterplay.load(game, horizon=horizon, discount=discount, max_size=max_size)
        listed = None if weights is None else weights.split(",")
        solution = counterplay.solve(loaded, out=out, equilibrium=equilibrium, weights=listed)
    if json:
        print_json(solution)
        return
    kind = "optimal policy" if loaded.players == 1 else KINDS[solution.equilibrium]
    rows = [("Found", f"{kind}, in {solution.solve_seconds:.3g} s"), *gap_rows(without_noise(solution, loaded))]
    if solution.tolerance is not None:
        rows.append(("Tolerance", f"{solution.tolerance:.2g}"))
    rows += _opening_rows(loaded, solution)
    print_rows([*rows, ("Policies", str(solution.out or "not saved; add --out DIR"))])


def _opening_rows(game: "Game", solution: "Solution") -> list[tuple[str, str]]:
    """The likeliest first moves, in the likeliest start state."""
    import numpy as np

    state = int(game.initial.argmax())
    rows = [("First move in", f"state {game.state_name(state)}")] if game.state_count > 1 else []
    for seat, policy in enumerate([solution.joint_policy] if solution.joint_policy else solution.policies):
        chances = policy.probabilities[(policy.state == state).argmax()]
        played = sorted(np.argwhere(chances > 1e-12).tolist(), key=lambda move: -round(chances[*move], 12))
        shown = []
        for move in played[:MAX_MOVES_SHOWN]:
            names = ", ".join(game.action_name(player, action) for player, action in enumerate(move, seat))
            shown.append(f"{f'({names})' if policy.joint else names}: {chances[*move]:.4g}")
        label = "Advice" if policy.joint else f"Move of {game.player_name(seat)}"
        rows.append((label, ", ".join(shown) + ", …" * (len(played) > len(shown))))
    return rows
