"""From an agent's spec to a recipe that any process can build it from."""

import importlib
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from counterplay.agent.interface import Agent
from counterplay.agent.player import Player
from counterplay.games.errors import InputError, unknown
from counterplay.games.specs import bind_options, parse_spec
from counterplay.games.user_code import load_object
from counterplay.protocol.messages import Seating

BUILT_IN = {
    "v-learning": "v_learning:VLearning",
    "v-learning-swap": "v_learning.swap:VLearningSwap",
    "exp3": "v_learning.exp3:Exp3",
    "posterior": "posterior.adversarial:Posterior",
    "posterior-self-play": "posterior.self_play:PosteriorSelfPlay",
    "optimistic-nash-vi": "action_values.optimistic_nash_vi:OptimisticNashVI",
    "nash-q": "action_values.nash_q:NashQ",
    "minimax-q": "action_values.minimax_q:MinimaxQ",
    "q-learning": "action_values.q_learning:QLearning",
    "uniform": "fixed:Uniform",
    "human": "human:Human",
}
FROM_COORDINATOR = ("nash", "best-response", "remote")
"""Names that only a run can fill, since they need the game or an open seat."""

AgentSource: TypeAlias = str | type[Agent] | Callable[..., Any]


@dataclass(frozen=True)
class Recipe:
    name: str
    kind: type[Agent]
    options: dict[str, Any] = field(default_factory=dict)

    def build(self, seating: Seating, seed: int) -> Player:
        rng = np.random.default_rng(seed)
        try:
            agent = self.kind(seating, rng, **self.options)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error
        if not hasattr(agent, "seating"):
            raise InputError(f"{self.name}: its __init__ must call super().__init__(seating, rng)")
        return Player(agent, rng)


def recipe_of(source: AgentSource, **options: Any) -> Recipe:
    """The recipe for a spec, an `Agent` class or a bot function. `options` add to those of a spec."""
    if not isinstance(source, str):
        return _recipe(getattr(source, "__name__", type(source).__name__), source, options)
    spec = parse_spec(source)
    if spec.file:
        return _recipe(source, load_object(spec.file, spec.name), spec.options | options)
    name = spec.name.lower().replace("_", "-")
    if name in FROM_COORDINATOR:
        raise InputError(f"{name} can be seated only by a run, with no options")
    if name not in BUILT_IN:
        raise unknown("agent", spec.name, [*BUILT_IN, *FROM_COORDINATOR])
    module, kind = BUILT_IN[name].split(":")
    return _recipe(
        source, getattr(importlib.import_module(f"counterplay.agent.{module}"), kind), spec.options | options
    )


def _recipe(name: str, target: Any, options: dict[str, Any]) -> Recipe:
    if inspect.isclass(target) and issubclass(target, Agent):
        return Recipe(name, target, bind_options(target, options, name.split(":")[0], skip=2))
    if inspect.isclass(target) or not callable(target):
        raise InputError(f"{name} must be a subclass of counterplay.Agent, or a function from a view to an action")
    from counterplay.agent.bots import bot_recipe

    return Recipe(name, *bot_recipe(target, bind_options(target, options, name, skip=1)))
