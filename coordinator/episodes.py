"""Stores episodes as Parquet, a row for each step, with states and actions by name."""

from pathlib import Path

import numpy as np

from counterplay.games.model import Game
from counterplay.games.storage import FORMAT_VERSION, atomic_write
from counterplay.games.types import Arrays, Ints
from counterplay.server.recorder import Rows, sample_stride

ROWS_PER_PART = 2**20
MAX_SAMPLE_ROWS = 2**21


def sample_size(keep: int | str, horizon: int) -> int | None:
    """The most episodes to keep, or None for all. The sample lives in memory, so long episodes make it smaller."""
    return None if isinstance(keep, str) else max(1, min(keep, MAX_SAMPLE_ROWS // horizon))


class EpisodeStore:
    """Either an evenly spaced sample, thinned as the run grows and kept in one file, or every episode, in parts."""

    def __init__(self, folder: Path, game: Game, limit: int | None) -> None:
        self._folder, self._game, self._limit = folder, game, limit
        self._held: list[Rows] = []
        self._stride = 1

    def add(self, rows: Rows | None, episodes: int) -> None:
        """Take the rows of a stretch, after which `episodes` have been played."""
        if rows is not None:
            self._held.append(rows)
        if self._limit is None:
            if sum(len(part.step) for part in self._held) >= ROWS_PER_PART:
                self.flush()
        elif self._held and (stride := sample_stride(episodes, self._limit)) > self._stride:
            held = Rows.join(self._held)
            self._held, self._stride = [held.take(held.episode % stride == 0)], stride

    def flush(self) -> None:
        if not self._held:
            return
        rows = Rows.join(self._held)
        rows = rows.take(np.argsort(rows.episode, kind="stable"))
        self._write(self._part_path(int(rows.episode[0])), rows)
        self._held = [] if self._limit is None else [rows]

    def snapshot(self) -> Arrays:
        """Flush, so that no part straddles the checkpoint, and return what must be stored with it."""
        self.flush()
        return self._held[0]._asdict() if self._held else {}

    def restore(self, snapshot: Arrays, episodes: int) -> None:
        """Go back to when `episodes` had been played."""
        self._held, self._stride = [Rows(**snapshot)] if snapshot else [], 1
        for part in self._folder.glob("part-*.parquet"):
            if part >= self._part_path(episodes):
                part.unlink()

    def _part_path(self, first_episode: int) -> Path:
        return self._folder / f"part-{first_episode:015d}.parquet"

    def _write(self, path: Path, rows: Rows) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        def named(indices: Ints, player: int | None) -> pa.DictionaryArray:
            game = self._game
            used = np.flatnonzero(np.bincount(indices))
            names = [
                game.state_name(each) if player is None else game.action_name(player, each) for each in used.tolist()
            ]
            distinct, codes = np.unique(np.array(names, object), return_inverse=True)
            code_of = np.zeros(used[-1] + 1, np.int32)
            code_of[used] = codes
            return pa.DictionaryArray.from_arrays(code_of[indices], pa.array(distinct.tolist()))

        columns = {
            "episode": rows.episode,
            "step": rows.step,
            "state": rows.state,
            "state_name": named(rows.state, None),
        }
        for player in range(self._game.players):
            columns[f"action_{player}"] = rows.moves[:, player]
            columns[f"action_name_{player}"] = named(rows.moves[:, player], player)
            columns[f"reward_{player}"] = rows.rewards[:, player]
        metadata = {"counterplay.format_version": str(FORMAT_VERSION), "counterplay.game": self._game.name}
        self._folder.mkdir(exist_ok=True)
        with atomic_write(path) as file:
            pq.write_table(pa.table(columns | {"ended": rows.ended}, metadata=metadata), file)
