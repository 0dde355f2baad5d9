"""Snapshots of objects that keep what they learn in arrays and numbers."""

import numpy as np

from counterplay.games.types import Arrays


class Stateful:
    """Its snapshot holds every attribute that is a number, a writable array or another `Stateful`."""

    def snapshot(self) -> Arrays:
        arrays: Arrays = {}
        for name, value in vars(self).items():
            if isinstance(value, Stateful):
                arrays |= {f"{name}.{key}": array for key, array in value.snapshot().items()}
            elif isinstance(value, int | float | np.number) or (
                isinstance(value, np.ndarray) and value.flags.writeable
            ):
                arrays[name] = np.asarray(value)
        return arrays

    def restore(self, snapshot: Arrays) -> None:
        for name, array in snapshot.items():
            if "." not in name:
                setattr(self, name, array if array.ndim else array.item())
        for name, value in vars(self).items():
            if isinstance(value, Stateful):
                value.restore(section(snapshot, name))


def section(snapshot: Arrays, name: str) -> Arrays:
    """The arrays whose keys start with `name` and a dot, by the rest of their keys."""
    return {key.removeprefix(f"{name}."): array for key, array in snapshot.items() if key.startswith(f"{name}.")}
