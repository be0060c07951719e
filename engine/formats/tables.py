"""CSV tables, as programs write them and as spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from shapewright.engine.formats.base import BadInput, InputFile
from shapewright.engine.formats.parsing import fold, number
from shapewright.engine.images import is_image

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 50
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{group}'’\s]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, group in (".,", ",.")
}
_UNIT = re.compile(r"|-|[(\[]\D*[)\]]|px|pixels?|[mcµ]?m|units?", re.IGNORECASE)
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_FRACTION = re.compile(r"[-+−]?[\d.,'’\s]*([.,])\d+")

IsHeader = Callable[[list[str]], bool]


def write_table(header: Sequence[object] | None, rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Pass numbers as numbers; None and NaN become empty cells.
    """
    text = io.StringIO()
    writer = csv.writer(text)
    if header is not None:
        writer.writerow(map(table_cell, header))
    writer.writerows(map(table_cell, row) for row in rows)
    # Excel needs the byte-order mark to read other letters, and some programs trip over it.
    content = text.getvalue()
    return content.encode("ascii" if content.isascii() else "utf-8-sig", errors="replace")


def table_cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return None if value != value else value


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[tuple[int, list[str]]]
    """The rows below the header that hold anything, each with its line number."""
    delimiter: str
    numeric: Sequence[int] = ()
    """The columns that show the decimal mark. A date or an ID elsewhere may look like a number."""

    def numbers(self, cells: Iterable[str]) -> list[float]:
        return [self._number(cell) for cell in cells]

    def pairs(self, row: list[str], columns: Sequence[int], width: int) -> list[list[float]]:
        """The points in a row of `width` cells, with x and y in turn in these columns."""
        if len(row) <= max(columns) or any(row[width:]):
            raise BadInput(
                f"has {len(row)} cells under {width} column titles. "
                "Give it one for each, empty for an absent point."
            )
        values = self.numbers(row[column] for column in columns)
        return [values[start : start + 2] for start in range(0, len(values), 2)]

    def _number(self, cell: str) -> float:
        if not cell:
            return math.nan
        if self._decimal_mark is None and _EITHER_WAY.fullmatch(cell):
            raise BadInput(
                f"has “{cell}”, whose {'comma' if ',' in cell else 'point'} may mark thousands or "
                "decimals. Save it as comma-separated CSV, with no thousands separators."
            )
        mark = self._decimal_mark or "."
        if len(cell) > 4 and _GROUPED[mark].fullmatch(cell):
            cell = re.sub(rf"[^-\d{mark}]", "", cell)
        return number(cell)

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark of the first number that can be read in only one way; None if in doubt."""
        doubtful, whole = [], False
        for cell in (cell_at(row, column) for _, row in self.rows for column in self.numeric):
            if _EITHER_WAY.fullmatch(cell):
                doubtful.append(cell)
            elif fraction := _FRACTION.fullmatch(cell):
                return fraction[1]
            whole |= cell.isdecimal()
        # Semicolons come from spreadsheets that write decimal commas, and 1234 as 1.234.
        semicolons = self.delimiter == ";"
        if any("," in cell for cell in doubtful):
            return "," if semicolons else None
        return None if semicolons and whole and all(len(c) < 7 for c in doubtful) else "."


def has_header(file: InputFile, is_header: IsHeader) -> bool:
    return _delimiter(file.head, is_header) is not None


def read_table(file: InputFile, is_header: IsHeader) -> Table | None:
    """The table from the first row that `is_header` accepts; None if there is no such row."""
    delimiter = _delimiter(file.head, is_header)
    if delimiter is None:
        return None
    rows = _rows(file.text, delimiter)
    try:
        header = next((row for _, row in rows if is_header(row)), [])
        body = [(line, row) for line, row in rows if row != header and not _is_remark(row)]
    except csv.Error as error:
        raise BadInput(f"is not a valid table ({error}). Check its quotation marks.") from None
    return Table(header, body, delimiter)


def column_key(title: str) -> str:
    """A column's title without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", title.casefold())


def find_column(header: Sequence[str], keys: Iterable[str]) -> int | None:
    """The column with the earliest of these keys."""
    titles = [column_key(title) for title in header]
    return next((titles.index(key) for key in keys if key in titles), None)


def cell_at(row: Sequence[str], column: int | None) -> str:
    return row[column] if column is not None and column < len(row) else ""


def one_spelling(values: Iterable[str]) -> dict[str, str]:
    """For each value, the commonest of those that were only typed differently: Ann, ANN, Ann."""
    commonest: dict[str, str] = {}
    return {
        value: commonest.setdefault(" ".join(fold(value).split()).rstrip(".") or value, value)
        for value, _ in Counter(values).most_common()
    }


def _is_remark(row: list[str]) -> bool:
    """A comment, a row of units, or a spreadsheet's total."""
    comment = row[0].startswith("#") and not any(row[1:])
    total = row[0].lower() == "total" and not any(map(is_image, row))
    return comment or total or all(map(_UNIT.fullmatch, row))


def _delimiter(head: str, is_header: IsHeader) -> str | None:
    """The delimiter that splits a header into the most columns."""
    widths = {}
    for delimiter in _DELIMITERS:
        try:
            for _, row in islice(_rows(head, delimiter), _TITLE_ROWS):
                if is_header(row):
                    widths[delimiter] = len(row)
                    break
        except csv.Error:
            continue
    return max(widths, key=lambda delimiter: widths[delimiter], default=None)


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    text = unicodedata.normalize("NFC", text).replace("\u00a0", " ")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            unguarded = [c[1:] if c[:1] == "'" and _FORMULA.match(c) else c for c in cells]
            yield reader.line_num, unguarded
