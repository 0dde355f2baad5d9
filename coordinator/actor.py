"""The one Ray actor class. It starts empty and light, and is then given a role to hold."""

import ctypes
import os
import platform
from collections.abc import Callable
from typing import Any

from counterplay.coordinator.ray_session import REAL_HOME
from counterplay.games.errors import InputError, RunError
from counterplay.games.user_code import describe_failure


class RoleRaised(Exception):
    """An unforeseen exception inside a role, as text, since a user's own class may not survive the trip."""


class Actor:
    def __init__(self) -> None:
        if REAL_HOME in os.environ:
            os.environ["HOME"] = os.environ[REAL_HOME]
        _keep_freed_memory()

    def hold(self, kind: type, *arguments: Any) -> None:
        self._role = kind(*arguments)

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self._role, method)(*arguments)
        except (InputError, RunError):
            raise
        except Exception as error:
            raise RoleRaised(describe_failure(error)) from None

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function in this process."""
        return function(*arguments)


def _keep_freed_memory() -> None:
    """glibc would hand each batch's arrays back to the system, and then fault them in again for the next."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 128 * 2**20)
        libc.mallopt(mmap_threshold, 32 * 2**20)
