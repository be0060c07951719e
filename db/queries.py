"""Pieces of queries that several topics share."""

import json
from collections.abc import Iterable

from sqlalchemy import ColumnElement, func, select


def among(column: ColumnElement, values: Iterable[int | str]) -> ColumnElement[bool]:
    """`column IN values` as one parameter, since SQLite limits their number."""
    listed = func.json_each(json.dumps(list(values), default=int)).table_valued("value")
    return column.in_(select(listed.c.value))
