"""Starts or joins Ray. A Ray started here listens on loopback only and contacts nothing outside."""

import logging
import os
import secrets
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

from counterplay.games.errors import RunError
from counterplay.games.storage import write_text
from counterplay.games.user_code import user_modules

REAL_HOME = "COUNTERPLAY_REAL_HOME"
"""In a local Ray's workers, the user's own home folder, which they go back to."""


@contextmanager
def ray_session(address: str | None = None, cpus: int | None = None) -> Iterator[None]:
    """Use the Ray that this process is already connected to, or the cluster at `address`, or a new local one."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        _ship_user_code()
        yield
        return
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, RAY_ENABLE_UV_RUN_RUNTIME_ENV="0"))
        import ray

        stack.callback(ray.shutdown)
        if address:
            _join(address)
        else:
            stack.enter_context(_loopback_only())
            _start(cpus)
        _ship_user_code()
        yield


def _join(address: str) -> None:
    import ray

    if address.startswith("ray://"):
        raise RunError("Ray Client addresses are not supported; run on a node of the cluster, with --address auto")
    try:
        ray.init(address, logging_level=logging.ERROR)
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise RunError(f"cannot join the Ray cluster at {address}: {error}") from error


@contextmanager
def _loopback_only() -> Iterator[None]:
    # Ray reads the variable on import, which may have happened already, so its constant is set as well.
    with (
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
    ):
        yield


def _start(cpus: int | None) -> None:
    import ray

    bypassed = ",".join(filter(None, ["127.0.0.1,localhost", os.environ.get("no_proxy") or os.environ.get("NO_PROXY")]))
    inherited = {
        "HOME": _private_home().name,
        REAL_HOME: str(Path.home()),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:0",
        "RAY_worker_niceness": "0",  # lock-step play crawls at a low priority on a busy machine
        "no_proxy": bypassed,
    }
    with patch.dict(os.environ, inherited):
        ray.init("local", num_cpus=cpus, num_gpus=0, include_dashboard=False, logging_level=logging.ERROR)


@cache
def _private_home() -> tempfile.TemporaryDirectory[str]:
    """Ray's head asks cloud metadata addresses where it is, unless its home holds a cluster file.

    Ray also keeps its token there, and remembers it for the life of this process, so the folder lasts as long.
    """
    home = tempfile.TemporaryDirectory(prefix="counterplay-")
    Path(home.name, "ray_bootstrap_config.yaml").write_text("{}\n")
    Path(home.name, ".ray").mkdir(mode=0o700)
    write_text(Path(home.name, ".ray", "auth_token"), secrets.token_hex(32), mode=0o600)
    return home


def _ship_user_code() -> None:
    """Send the user's own modules by value, since other nodes do not have the files."""
    from ray import cloudpickle

    for module in user_modules():
        cloudpickle.register_pickle_by_value(module)
