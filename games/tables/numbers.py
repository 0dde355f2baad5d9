"""Numbers as people type them: `0.25`, `0,25`, `1/4`, `25%`, `1,234.5`, `(3)`."""

import math
import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction
from functools import cache

import numpy as np

from counterplay.games.build import EntryError
from counterplay.games.types import Floats

_TWO_WAYS = re.compile(r"[-+(]?[1-9]\d{0,2}([.,])\d{3}[ %)]*")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{1,2}[-. ]+[^\W\d]{3}|[^\W\d]{3}[-. ]\d{1,2}$")
_SIGNS = str.maketrans("−–⁄", "--/")


def read_numbers(texts: Sequence[str], decimal_mark: str = ".") -> Floats:
    """The numbers of one table. `decimal_mark` is the usual one for its kind of file.

    `1.234` and `1,234` each have two readings. The other numbers settle which is meant, or it is refused.
    """
    values = np.fromiter(map(_plain, texts), np.float64, len(texts))
    typed = np.flatnonzero(np.isnan(values)).tolist()
    parse = cache(_typed)
    values[typed] = [parse(texts[index]) for index in typed]
    if (wrong := np.isnan(values)).any():
        first = int(wrong.argmax())
        raise EntryError(_why_not(texts[first]), first)
    if decimal_mark == "," or any("," in texts[index] for index in typed):
        _settle_thousands(texts, values, decimal_mark)
    return values


def is_number(text: str) -> bool:
    return not math.isnan(_plain(text)) or not math.isnan(_typed(text))


def _plain(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def _tidy(text: str) -> str:
    # A space keeps 1½ from turning into 11/2.
    return unicodedata.normalize("NFKC", re.sub(r"(?=[¼-¾⅐-⅞])", " ", text)).translate(_SIGNS).strip()


def _typed(text: str) -> float:
    """NaN if `text` is no number. A lone point or comma is taken for a decimal mark."""
    text = _tidy(text)
    if re.fullmatch(r"\([\d.,]+\)", text):
        text = f"-{text[1:-1]}"  # an accountant's minus
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").strip()
    if (mark := _thousands_mark(text)) is not None:
        text = text.replace(mark, "")
    above, slash, below = text.replace(",", ".").partition("/")
    if scale == 1 and not slash:
        return _plain(above)
    parts = (_plain(above), _plain(below) if slash else 1.0)
    try:
        # Exact, so that 7% is the same number as 0.07.
        return float(Fraction(repr(parts[0])) / Fraction(repr(parts[1])) / scale)
    except (ValueError, ZeroDivisionError, OverflowError):
        return math.nan


def _thousands_mark(text: str) -> str | None:
    grouped = _GROUPED.fullmatch(text)
    return grouped[1] if grouped and not _TWO_WAYS.fullmatch(text) else None


def _settle_thousands(texts: Sequence[str], values: Floats, usual_mark: str) -> None:
    doubtful = {index: found[1] for index, text in enumerate(texts) if (found := _TWO_WAYS.fullmatch(_tidy(text)))}
    if not doubtful:
        return
    decimal, thousands = set(), set()
    for text in {text for index, text in enumerate(texts) if index not in doubtful}:
        grouping = _thousands_mark(_tidy(text))
        thousands.add(grouping)
        decimal |= {mark for mark in ".," if mark in text and mark != grouping}
    for index, mark in doubtful.items():
        if mark in thousands and mark not in decimal:
            values[index] = _typed(texts[index].replace(mark, ""))
        elif mark in thousands or (decimal or {usual_mark}) != {mark}:
            whole, rest = _tidy(texts[index]).split(mark)
            raise EntryError(
                f"{texts[index]!r} is ambiguous, since {mark!r} may mark thousands or decimals; "
                f"write {whole}{rest} or {whole}{mark}{rest[:3]}0{rest[3:]}",
                index,
            )


def _why_not(text: str) -> str:
    if not text:
        return "a number is missing"
    if _DATE.match(text):
        return f"{text!r} is a date, not a number; spreadsheets turn 1/3 into a date unless it is typed as =1/3"
    return f"{text[:60]!r} is not a number"
