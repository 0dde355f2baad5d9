"""Rows of cells from and to CSV, TSV and xlsx files."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from counterplay.games.errors import InputError
from counterplay.games.model import MAX_SIZE
from counterplay.games.storage import ZIP_DAMAGE, atomic_write, check_file_size
from counterplay.games.tables.layout import keyword
from counterplay.games.tables.names import escape, fold
from counterplay.games.tables.sheets import Sheet

Row: TypeAlias = Sequence[str | int | float]

XLSX_ROWS, XLSX_COLUMNS, XLSX_CHARACTERS = 1_048_576, 16_384, 32_767
_BLOCK_ROWS = 512
_SAMPLE_LINES = 50
_TEXT = np.dtypes.StringDType()


def read_sheet(path: Path, kind: str, max_size: int | None = None) -> Sheet:
    """The table in a file. Of several in a workbook, it is the one on the sheet named `kind`."""
    max_size = max(max_size or 0, MAX_SIZE)
    sheet = _read_workbook(path, kind, max_size) if path.suffix.lower() == ".xlsx" else _read_text(path, max_size)
    if not len(sheet):
        raise InputError("the file is empty")
    return sheet


def write_sheet(path: Path, kind: str, rows: Iterable[Row], row_count: int) -> None:
    """Text stays text, and numbers keep every digit."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx" and row_count > XLSX_ROWS:
        raise InputError(f"the table has {row_count:,} rows, and a sheet holds {XLSX_ROWS:,}; write .csv or .npz")
    escaped = ([escape(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    with atomic_write(path) as file:
        if suffix == ".xlsx":
            _write_workbook(file, kind, escaped)
        else:
            text = io.TextIOWrapper(file, encoding="utf-8", newline="")
            csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",", lineterminator="\n").writerows(escaped)
            text.detach()


def _read_text(path: Path, max_size: int) -> Sheet:
    check_file_size(path.stat().st_size, max_size)
    with path.open(encoding="utf-8-sig", newline="") as file:
        sample = list(islice(file, _SAMPLE_LINES))
        separator = _separator(sample)
        reader = csv.reader(chain(sample, file), delimiter=separator, skipinitialspace=True)
        try:
            return _gather(reader, "," if separator == ";" else ".", max_size)
        except csv.Error as error:
            raise InputError(f"line {reader.line_num}: {error}; is a quotation mark left open?") from error


def _separator(sample: list[str]) -> str:
    """The one that sets off the most words such as `state`. In a matrix, a tab or semicolon goes before a comma."""
    keywords = {
        separator: {
            keyword(cell.strip(' "\r\n'))
            for line in sample
            if separator in line
            for cell in line[:999].split(separator)
        }
        - {None}
        for separator in "\t;,"
    }
    if any(keywords.values()):
        return max(keywords, key=lambda separator: len(keywords[separator]))
    last = [line for line in re.sub(r'"[^"]*"|\([^()\n]*\)', "x", "".join(sample)).splitlines() if line.strip()][-2:]
    return next((separator for separator in "\t;" if all(separator in line for line in last)), ",")


def _gather(rows: Iterator[list[str]], decimal_mark: str, max_size: int) -> Sheet:
    blocks, numbers, seen, kept, width = [], [np.empty(0, np.int64)], 0, 0, 0
    while block := list(islice(rows, _BLOCK_ROWS)):
        padding = [""] * max(map(len, block))
        cells = np.strings.strip(np.array([row + padding[len(row) :] for row in block], _TEXT))
        filled = cells != ""
        used = np.flatnonzero(filled.any(axis=1))
        if len(used):
            blocks.append(cells[used, : np.flatnonzero(filled.any(axis=0))[-1] + 1])
            numbers.append(seen + 1 + used)
            kept, width = kept + len(used), max(width, blocks[-1].shape[1])
        seen += len(block)
        if kept * width > max_size:
            raise InputError(f"the table has more than {max_size:,} cells; raise the limit with --max-size")
    whole = np.zeros((kept, width), _TEXT)
    while blocks:
        cells = blocks.pop()
        kept -= len(cells)
        whole[kept : kept + len(cells), : cells.shape[1]] = cells
    return Sheet(whole, np.concatenate(numbers), decimal_mark)


def _read_workbook(path: Path, kind: str, max_size: int) -> Sheet:
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about styles, which go unread
            check_file_size(sum(part.file_size for part in zipfile.ZipFile(file).infolist()), max_size)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            visible = [page for page in book.worksheets if page.sheet_state == "visible"]
            named = [page for page in visible if fold(page.title) == kind]
            sheets = {page.title: _gather(_page_rows(page), ".", max_size) for page in named or visible}
    except InputError:
        raise
    except (*ZIP_DAMAGE, AttributeError, LookupError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"the file is cut short, damaged or not an .xlsx workbook ({error})") from error
    tables = [title for title, sheet in sheets.items() if min(sheet.cells.shape) > 1]
    if len(tables) > 1:
        raise InputError(f"the sheets {', '.join(map(repr, tables))} all hold tables; name the one to read {kind!r}")
    if not sheets:
        raise InputError("the workbook has no visible sheet")
    return sheets[tables[0]] if tables else max(sheets.values(), key=lambda sheet: sheet.cells.size)


def _page_rows(page: Any) -> Iterator[list[str]]:
    page.reset_dimensions()  # the size that a sheet claims may be wrong either way
    for row in page.iter_rows(values_only=True):
        yield ["" if value is None else str(value) for value in row]


def _write_workbook(file: IO[bytes], title: str, rows: Iterable[Row]) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet(title)

    def cell(value: str | int | float) -> Any:
        if len(text := str(value)) > XLSX_CHARACTERS:
            raise InputError(f"the name {text[:40]!r}… is too long for a sheet; write .csv or .npz")
        # Given a float, openpyxl would keep only 16 digits.
        made = openpyxl.cell.WriteOnlyCell(page, text)
        made.data_type = "s" if isinstance(value, str) else "n"
        return made

    for row in rows:
        if len(row) > XLSX_COLUMNS:
            raise InputError(f"the table has {len(row):,} columns, and a sheet holds {XLSX_COLUMNS:,}; write .csv")
        page.append([cell(value) for value in row])
    book.save(file)
