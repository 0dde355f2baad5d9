"""Atomic writes, and versioned `.npz` files that hold no pickles."""

import math
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.games.errors import InputError
from counterplay.games.types import Arrays

FORMAT_VERSION = 1
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
MAX_ARRAY_BYTES = 16 * 2**30
MAX_TEXT_BYTES = 10**9
TEXT_BYTES_PER_OUTCOME = 5
"""How the limit on a text file grows when the limit on a game is raised."""


class NewerFormat(InputError):
    """A file has a format version that this release does not know."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever is wrong with the file becomes an `InputError` that names it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: this is not UTF-8 text; save it as UTF-8 (in a spreadsheet, CSV UTF-8)") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def user_path(given: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(given))  # noqa: PTH111 (Path.expanduser raises on an unknown user)


def check_file_size(text_bytes: int, max_size: int) -> None:
    limit = max(MAX_TEXT_BYTES, TEXT_BYTES_PER_OUTCOME * max_size)
    if text_bytes > limit:
        raise InputError(f"it holds {text_bytes:,} bytes, and the limit is {limit:,}; raise it with --max-size")


@contextmanager
def atomic_write(path: Path, mode: int = 0o666, durable: bool = True) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` once it is whole, and not before.

    If `durable`, it is on the disk by then, so that it survives a power cut too.
    """
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str, mode: int = 0o666, durable: bool = True) -> None:
    with atomic_write(path, mode, durable) as file:
        file.write(text.encode())


def write_arrays(path: Path, arrays: Mapping[str, ArrayLike]) -> None:
    contents: dict[str, Any] = {"format_version": FORMAT_VERSION, **arrays}
    with atomic_write(path) as file:
        np.savez(file, allow_pickle=False, **contents)


def read_arrays(path: Path, max_bytes: int = MAX_ARRAY_BYTES) -> Arrays:
    """Every array of an `.npz` file, less its format version."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(_claimed_bytes(archive, name) for name in archive.namelist())
        if size > max_bytes:
            raise ValueError(f"its arrays would take {size:,} bytes, and the limit is {max_bytes:,}")
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (*ZIP_DAMAGE, TokenError) as error:
        raise InputError(f"{path} is cut short, damaged or not an .npz file ({error})") from error
    except ValueError as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    check_version(arrays.pop("format_version", np.array(FORMAT_VERSION)).tolist(), path)
    return arrays


def check_version(version: object, path: Path) -> None:
    if version != FORMAT_VERSION:
        raise NewerFormat(
            f"{path} has format version {version!r}, and this release reads version {FORMAT_VERSION}; "
            "upgrade Counterplay"
        )


def _claimed_bytes(archive: zipfile.ZipFile, name: str) -> int:
    """The size that an array's header claims, which NumPy would allocate before reading any of it."""
    with archive.open(name) as member:
        major, _ = np.lib.format.read_magic(member)
        read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(member)
    return math.prod(shape) * dtype.itemsize
