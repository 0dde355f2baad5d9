"""Loads rules, learners and bots from a user's own Python file."""

import inspect
import linecache
import sys
import sysconfig
import traceback
from pathlib import Path
from types import CodeType, ModuleType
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


def definition_of(function: Any) -> str:
    """Where a function of the user's is defined, as lines to add to a message; nothing for one of ours."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or not _is_users(code.co_filename):
        return ""
    line = linecache.getline(code.co_filename, code.co_firstlineno).strip()
    return f"\n    {code.co_filename}, line {code.co_firstlineno}: {line}"


def names_used(member: Any) -> set[str]:
    """The attributes and globals that a method or a property mentions."""
    if isinstance(member, CodeType):
        return set(member.co_names).union(*map(names_used, member.co_consts))
    function: Any = member.fget if isinstance(member, property) else member
    code = getattr(inspect.unwrap(getattr(function, "__func__", function)), "__code__", None)
    return names_used(code) if isinstance(code, CodeType) else set()


def _load_module(path: Path) -> ModuleType:
    version = (path, path.stat().st_mtime_ns)
    if version not in _loaded:
        # A name of our own, so that a file called random.py does not replace the standard library's.
        module = ModuleType(f"counterplay_user_{len(_loaded)}_{path.stem.replace('.', '_')}")
        module.__file__ = str(path)
        sys.modules[module.__name__] = module
        if path.parent not in _folders:
            _folders.add(path.parent)
            sys.path.append(str(path.parent))
        try:
            # Not imported: cached bytecode would hide an edit made within the same second.
            linecache.checkcache(str(path))
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[module.__name__]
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
    libraries = [Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib")]
    libraries += [ours / layer for layer in layers]
    return not filename.startswith("<frozen") and not any(map(Path(filename).is_relative_to, libraries))
