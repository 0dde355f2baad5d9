"""The option `model=…`. Files are read when it is parsed, so the agent's machine does not need them."""

import importlib
import inspect
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, InstanceOf

from counterplay.agent.posterior.models import ModelClass
from counterplay.agent.posterior.tabular import Tabular
from counterplay.games.errors import InputError, unknown
from counterplay.games.specs import bind_options, parse_spec
from counterplay.games.user_code import load_object
from counterplay.protocol.messages import Seating

BUILT_IN = {
    "tabular": "tabular:Tabular",
    "finite": "finite:Finite",
    "linear-mixture": "linear:LinearMixture",
    "linear": "linear:Linear",
    "factored": "factored:Factored",
    "hidden": "hidden:Hidden",
}


@dataclass(frozen=True)
class ModelChoice:
    name: str
    kind: type[ModelClass]
    options: dict[str, Any] = field(default_factory=dict)

    def build(self, seating: Seating, eta: float) -> ModelClass:
        try:
            return self.kind(seating, eta, **self.options)
        except InputError as error:
            raise InputError(f"model {self.name}: {error}") from error


def choose_model(source: object) -> ModelChoice:
    """From `NAME[:key=value,…]`, `mine.py:NAME[:key=value,…]` or a subclass of `ModelClass`.

    In Python, a pair of one of those and a dictionary passes options that text cannot hold.
    """
    if isinstance(source, ModelChoice):
        return source
    source, options = source if isinstance(source, tuple) else (source, {})
    name, kind = getattr(source, "__name__", str(source)), source
    if isinstance(source, str):
        name, written, file = parse_spec(source)
        options = written | options
        kind = load_object(file, name) if file else _built_in(name)
    if not (inspect.isclass(kind) and issubclass(kind, ModelClass)):
        raise InputError(f"{name} must be a subclass of ModelClass or Parametric, from counterplay.agent.posterior")
    if missing := sorted(kind.__abstractmethods__):
        raise InputError(f"{name} must define {' and '.join(missing)}")
    return ModelChoice(name, kind, bind_options(kind, options, name, skip=2))


def _built_in(name: str) -> object:
    listed = name.lower().replace("_", "-")
    if listed not in BUILT_IN:
        raise unknown("model class", name, BUILT_IN)
    module, kind = BUILT_IN[listed].split(":")
    return getattr(importlib.import_module(f"counterplay.agent.posterior.{module}"), kind)


ModelOption: TypeAlias = Annotated[InstanceOf[ModelChoice], BeforeValidator(choose_model)]
TABULAR = ModelChoice("tabular", Tabular)
