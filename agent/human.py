"""A person at a terminal."""

from collections.abc import Sequence

import numpy as np

from counterplay.agent.interface import Agent, Step
from counterplay.games.console import printable
from counterplay.games.types import Arrays
from counterplay.protocol.messages import Pace, Seating, View

QUIT_WORDS = ("q", "quit", "exit")


class Quit(KeyboardInterrupt):
    """The person has had enough."""


class Human(Agent):
    """Shows the board and asks for each move. `value` is the game's value to this seat, if it is known."""

    pace = Pace(largest=1)
    sees_others = True
    sees_text = True

    def __init__(self, seating: Seating, rng: np.random.Generator, value: float | None = None) -> None:
        super().__init__(seating, rng)
        self._value = value
        self._names = seating.action_names[seating.seat]
        # Where actions are called 1, 2, 3, a typed digit must mean the name alone.
        self._by_number = not any(name.strip().lstrip("+-").isdigit() for name in self._names)
        self._returns: list[float] = []

    def act(self, view: View) -> list[int]:
        assert view.boards
        seating = self.seating
        if view.step == 0:
            you = seating.player_names[seating.seat]
            _say(f"\n=== {seating.game}, episode {len(self._returns) + 1}. You are {you}. ===")
        _say(f"\nStep {view.step + 1} of {seating.horizon}\n{view.boards[0]}")
        legal = np.flatnonzero(view.legal[0]).tolist()
        menu = "  ".join(f"[{each}] {self._names[each]}" if self._by_number else self._names[each] for each in legal)
        _say(f"Moves: {menu}  (q quits)")
        while len(meant := self._meanings(typed := _ask(), legal)) != 1:
            if meant and typed:
                _say(f"{typed!r} could be {' or '.join(self._names[each] for each in meant)}.")
            else:
                _say(f"{typed!r} is not a legal move. Choose from: {menu}")
        return meant

    def observe(self, step: Step) -> None:
        assert step.moves is not None
        seating = self.seating
        moves = (
            f"{'you' if player == seating.seat else seating.player_names[player]}: {seating.action_names[player][move]}"
            for player, move in enumerate(step.moves[:, 0])
        )
        _say(f"Played {', '.join(moves)}. Your reward: {step.rewards[0]:g}")

    def learn(self, batch: Sequence[Step]) -> None:
        self._returns.append(sum(self.seating.discount**step.view.step * step.rewards[0] for step in batch))
        beside = "" if self._value is None else f"; the game's value to you is {round(self._value, 9) + 0.0:.4g}"
        _say(
            f"Episode over, with return {self._returns[-1]:g}. "
            f"Your score: {np.mean(self._returns):.4g} an episode over {len(self._returns)}{beside}."
        )

    def drop(self) -> None:
        _say("Another player left, so this episode does not count.")

    def snapshot(self) -> Arrays:
        return {"returns": np.array(self._returns)}

    def restore(self, snapshot: Arrays) -> None:
        self._returns = snapshot["returns"].tolist()

    def _meanings(self, typed: str, legal: list[int]) -> list[int]:
        """The legal actions that `typed` could mean: by name, by number, or by the start of a name."""
        folded = {each: self._names[each].casefold() for each in legal}
        if named := [each for each in legal if self._names[each] == typed] or [
            each for each in legal if folded[each] == typed.casefold()
        ]:
            return named
        if typed.casefold() in QUIT_WORDS:
            raise Quit
        if typed.isdigit():
            return [each for each in legal if self._by_number and str(each) == typed]
        return [each for each in legal if folded[each].startswith(typed.casefold())]


def _say(text: str) -> None:
    print(printable(text), flush=True)


def _ask() -> str:
    try:
        return input("> ").strip()
    except EOFError:
        print()
        raise Quit from None
