"""Checkpoints: the whole state of a run at one batch's edge, in one file."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import TypeAlias

from counterplay.games.errors import InputError
from counterplay.games.storage import NewerFormat, read_arrays, write_arrays
from counterplay.games.types import Arrays

Checkpoint: TypeAlias = dict[str, Arrays]
"""The arrays of each part: `server`, `agent-0`, …, `coordinator` and `episodes`. Empty at the start of a run."""

KEPT = 2


def write_checkpoint(folder: Path, episodes: int, checkpoint: Checkpoint) -> None:
    folder.mkdir(exist_ok=True)
    flat = {f"{part}/{name}": array for part, arrays in checkpoint.items() for name, array in arrays.items()}
    write_arrays(folder / f"checkpoint-{episodes:015d}.npz", flat)
    for old in _newest_first(folder)[KEPT:]:
        old.unlink()


def read_latest(folder: Path) -> Checkpoint:
    """The newest checkpoint that is whole. The archive's checksums tell; a damaged one is set aside."""
    for path in _newest_first(folder):
        try:
            flat = read_arrays(path, max_bytes=path.stat().st_size)
        except NewerFormat:
            raise
        except InputError as error:
            logging.getLogger(__name__).warning("%s. Falling back to the checkpoint before it.", error)
            path.rename(path.with_suffix(".damaged"))
            continue
        checkpoint: Checkpoint = defaultdict(dict)
        for key, array in flat.items():
            part, _, name = key.partition("/")
            checkpoint[part][name] = array
        return dict(checkpoint)
    return {}


def _newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("checkpoint-*.npz"), reverse=True)
