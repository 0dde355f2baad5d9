"""Where `solve` and `evaluate` write policies."""

import os
from collections.abc import Sequence
from pathlib import Path

from counterplay.coordinator.folder import make_folder, refuse_if_used, write_policies
from counterplay.games.model import Game
from counterplay.games.policy import Policy


class PolicyFolder:
    """A folder that holds no policies yet. It is checked before the work, and made only after it."""

    def __init__(self, out: str | os.PathLike[str]) -> None:
        self._path = Path(out)
        refuse_if_used(self._path)

    def write(self, game: Game, policies: Sequence[Policy | None], joint: Policy | None = None) -> Path:
        make_folder(self._path)
        refuse_if_used(self._path)  # another command may have written there meanwhile
        write_policies(self._path, game, policies, joint)
        return self._path.resolve()
