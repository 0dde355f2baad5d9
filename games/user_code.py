"""Loads rules, learners and bots from a user's own Python file."""

import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from counterplay.games.errors import InputError, unknown

_folders: set[Path] = set()
_loaded: dict[tuple[Path, int], ModuleType] = {}


def load_object(path: Path, name: str) -> Any:
    """The object called `name` in the Python file at `path`, which may import its neighbours."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    module = _load_module(path.resolve())
    if not hasattr(module, name):
        own = [key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__]
        raise InputError(f"{path}: {unknown('name', name, own)}")
    return getattr(module, name)


def user_modules() -> list[ModuleType]:
    """The loaded files and the neighbours that they imported: code that another machine will not have."""
    return [module for name, module in list(sys.modules.items()) if _is_neighbour(name, module)]


def describe_failure(error: BaseException) -> str:
    """An exception in one line, with the innermost line of the user's own code that led to it."""
    summary = f"{type(error).__name__}: {error}"
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename)]
    if not own:
        return summary
    frame = own[-1]
    return f"{frame.filename}, line {frame.lineno}: {summary}" + (f"\n    {frame.line}" if frame.line else "")


def _load_module(path: Path) -> ModuleType:
    version = (path, path.stat().st_mtime_ns)
    if version not in _loaded:
        # A name of our own, so that a file called random.py does not replace the standard library's.
        spec = importlib.util.spec_from_file_location(f"counterplay_user_{len(_loaded)}_{path.stem}", path)
        assert spec is not None and spec.loader is not None
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        if path.parent not in _folders:
            _folders.add(path.parent)
            sys.path.append(str(path.parent))
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            del sys.modules[spec.name]
            raise InputError(f"{path.name} failed to load: {describe_failure(error)}") from error
        _loaded[version] = module
    return _loaded[version]


def _is_neighbour(name: str, module: ModuleType) -> bool:
    if module in _loaded.values():
        return True
    file = getattr(module, "__dict__", {}).get("__file__")
    if not file or "." in name or name == "counterplay":
        return False
    path = Path(file)
    return (path.parent.parent if path.name == "__init__.py" else path.parent) in _folders


def _is_users(filename: str) -> bool:
    import counterplay.games

    ours = Path(counterplay.games.__file__).parent.parent
    layers = ("counterplay", "coordinator", "server", "agent", "protocol", "solvers", "games")
    libraries = [Path(sys.prefix), Path(sys.base_prefix) / "lib", *(ours / layer for layer in layers)]
    return not filename.startswith("<frozen") and not any(map(Path(filename).is_relative_to, libraries))
