"""How names are written in a table, and how what someone typed is matched to them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from counterplay.games.console import printable
from counterplay.games.errors import InputError, unknown
from counterplay.games.model import Game

END_WORD = "end"
"""The next state of an outcome that ends the episode."""
_FORMULA = re.compile(r"'*[=+\-@＝＋－＠](?!\d+(\.\d+)?$)|'*[=@＝＠]")
_MAX_SUGGESTIONS_FROM = 5_000


def fold(name: str) -> str:
    """What stays of a name once letter case, spacing and a spreadsheet's `3.0` for `3` are set aside."""
    folded = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return folded[:-2] if folded.endswith(".0") and folded[:-2].lstrip("-").isdigit() else folded


def escape(name: str) -> str:
    """An apostrophe keeps a spreadsheet from taking a name for a formula."""
    return f"'{name}" if _FORMULA.match(name) else name


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def labels(names: Iterable[str], reserved: Collection[str] = ()) -> list[str]:
    """The names as a table has them. One that is blank, reserved or like another gets its index, as in `wait #2`."""
    written = [printable(name).strip() for name in names]
    while True:
        folded = list(map(fold, written))
        counts = Counter([*folded, "", *reserved])
        clashes = [index for index, key in enumerate(folded) if counts[key] > 1]
        if not clashes:
            return written
        for index in clashes:
            written[index] = f"{written[index]} #{index}".strip()


class Names:
    """Names with their indices, found in any letter case or spacing."""

    def __init__(self, kind: str, names: Iterable[str] = ()) -> None:
        self.kind = kind
        self.names: list[str] = []
        self._indices: dict[str, int] = {}
        self._exact: dict[str, int] = {}
        for name in names:
            self.add(name)

    @classmethod
    def of(cls, kind: str, names: Sequence[str], reserved: Collection[str] = ()) -> "Names":
        """A game's own names. Each is found by its label, or by its exact spelling if no other has that."""
        found = cls(kind, labels(names, reserved))
        counts = Counter(names)
        found._exact = {name: index for index, name in enumerate(names) if counts[name] == 1}
        found._exact |= {label: index for index, label in enumerate(found.names)}
        return found

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: str) -> bool:
        return name in self._exact or fold(name) in self._indices

    def add(self, name: str) -> int:
        index = self._indices.setdefault(fold(name), len(self.names))
        if index == len(self.names):
            self.names.append(name)
        return index

    def find(self, name: str) -> int:
        index = self._exact[name] if name in self._exact else self._indices.get(fold(name))
        if index is None:
            if not name:
                raise InputError(f"the {self.kind} is missing")
            raise unknown(self.kind, name, self.names[:_MAX_SUGGESTIONS_FROM])
        return index


def state_names(game: Game) -> Names:
    return Names.of("state", [game.state_name(state) for state in range(game.state_count)], (END_WORD,))


def state_labels(game: Game) -> list[str]:
    return labels(map(game.state_name, range(game.state_count)), (END_WORD,))
