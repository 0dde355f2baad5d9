"""Drives an agent from the server's ticks, whichever way they arrive."""

import json

import numpy as np

from counterplay.agent.interface import Agent, Step
from counterplay.games.errors import RunError
from counterplay.games.types import Arrays, Ints
from counterplay.protocol.messages import Request, Result, Tick, View


def request_of(agent: Agent | type[Agent], name: str, episodes: int | None = None) -> Request:
    return Request(name, agent.pace, agent.sees_others or agent.centralized, agent.sees_text, episodes)


class Player:
    def __init__(self, agent: Agent, rng: np.random.Generator) -> None:
        self.agent = agent
        self.episodes = 0
        """How many it has finished."""
        self.total_return: float | None = None
        """Set this to 0 to have the returns of finished batches added up."""
        self._rng = rng
        self._batch: list[Step] = []
        self._asked: tuple[View, Ints] | None = None

    def handle(self, tick: Tick) -> Ints | None:
        """Pass a tick to the agent. Return its actions, [seats, n], if the tick has a view."""
        if tick.result:
            self._take(tick.result)
        if tick.voided:
            self._batch, self._asked = [], None
            self.agent.drop()
        if not tick.view:
            return None
        actions = self._checked(np.asarray(self.agent.act(tick.view)), len(tick.view.states))
        self._asked = (tick.view, actions)
        return actions

    def snapshot(self) -> Arrays | None:
        if (arrays := self.agent.snapshot()) is None:
            return None
        copies = {f"agent.{name}": np.array(array) for name, array in arrays.items()}
        if objects := [name for name, array in copies.items() if array.dtype.hasobject]:
            raise RunError(f"{type(self.agent).__name__}.snapshot must hold plain arrays, and {objects[0]} is not one")
        return copies | {"rng": np.array(json.dumps(self._rng.bit_generator.state))}

    def restore(self, snapshot: Arrays) -> None:
        own = {name.removeprefix("agent."): np.array(array) for name, array in snapshot.items() if name != "rng"}
        self.agent.restore(own)
        self._rng.bit_generator.state = json.loads(str(snapshot["rng"]))

    def _take(self, result: Result) -> None:
        assert self._asked is not None
        view, actions = self._asked
        step = Step(view, actions[0], result.rewards[0], result.ended, result.moves, result.rewards)
        self._batch.append(step)
        self.agent.observe(step)
        if result.ended.all():
            batch, self._batch, self._asked = self._batch, [], None
            self.agent.learn(batch)
            self.episodes += len(batch[0].actions)
            if self.total_return is not None:
                discount = self.agent.seating.discount
                self.total_return += sum(discount**each.view.step * float(each.rewards.sum()) for each in batch)

    def _checked(self, actions: Ints, episodes: int) -> Ints:
        due = (self.agent.seating.players, episodes) if self.agent.centralized else (episodes,)
        if actions.shape != due or actions.dtype.kind not in "iub":
            raise RunError(
                f"{type(self.agent).__name__}.act must return whole numbers of shape {list(due)}, "
                f"and returned {actions.dtype} of shape {list(actions.shape)}"
            )
        if actions.dtype != np.int32:
            # A huge number must stay illegal, not wrap around to a legal one.
            actions = actions.astype(np.int64).clip(-(2**31) + 1, 2**31 - 1)
        return actions.astype(np.int32, order="C").reshape(-1, episodes)
