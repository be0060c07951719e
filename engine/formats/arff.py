"""Weka's ARFF: numeric attributes, and the class last."""

from collections.abc import Sequence

from shapewright.engine.formats.spelling import text_file
from shapewright.engine.records import Array

_ESCAPES = str.maketrans(
    {"\\": "\\\\", "'": "\\'", '"': '\\"', "%": "\\%", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
)


def write_arff(
    relation: str, columns: Sequence[str], values: Array, classes: Sequence[str]
) -> bytes:
    """A row for each of `classes`, which become the attribute `person`. Columns are words."""
    numbers = ",".join(["%.6g"] * len(columns))
    return text_file(
        [
            f"@relation {_quoted(relation)}",
            *(f"@attribute {column} numeric" for column in columns),
            f"@attribute person {{{','.join(map(_quoted, sorted(set(classes))))}}}",
            "@data",
            *(
                f"{numbers % tuple(row.tolist())},{_quoted(name)}"
                for row, name in zip(values, classes, strict=True)
            ),
        ]
    )


def _quoted(text: str) -> str:
    return f"'{text.translate(_ESCAPES)}'"
