"""Tables of results, for a terminal, a spreadsheet, a manual or a paper."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shapewright.engine.formats.tables import write_table

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "*": "{*}", "\n": " ", "–": "--"}
    | {"α": r"$\alpha$", "β": r"$\beta$", "ρ": r"$\rho$", "±": r"$\pm$", "×": r"$\times$"}
)


@dataclass(frozen=True)
class ResultTable:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    """Text, numbers, and None for an empty cell."""
    labels: int = 1
    """How many columns on the left name the row. The others align right."""

    def cells(self) -> list[list[str]]:
        return [[_shown(value) for value in row] for row in self.rows]

    def csv(self) -> bytes:
        return write_table(self.header, self.rows)

    def text(self) -> str:
        lines = [self.header, *self.cells()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        aligned = list(zip(self._by_side("<", ">"), widths, strict=True))
        return "\n".join(
            "  ".join(f"{cell:{side}{w}}" for cell, (side, w) in zip(line, aligned, strict=True))
            for line in lines
        )

    def markdown(self, escape: Callable[[str], str] = str) -> str:
        header, *rows = ([escape(cell) for cell in line] for line in [self.header, *self.cells()])
        lines = [header, self._by_side("---", "---:"), *rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def latex(self) -> str:
        header, *rows = (
            " & ".join(cell.translate(_LATEX) for cell in line) + r" \\"
            for line in [self.header, *self.cells()]
        )
        begin = rf"\begin{{tabular}}{{{''.join(self._by_side('l', 'r'))}}}"
        return "\n".join(
            [begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""]
        )

    def _by_side(self, left: str, right: str) -> list[str]:
        return [left] * self.labels + [right] * (len(self.header) - self.labels)


def _shown(value: object) -> str:
    if value is None:
        return "–"
    return f"{value:.2f}" if isinstance(value, float) else str(value)
