"""Results as tables and sentences, for a terminal, a spreadsheet, a manual or a paper."""

from collections.abc import Sequence
from dataclasses import dataclass

from shapewright.engine.formats.tables import write_table
from shapewright.engine.ranking import LEVEL, Ranking

_MOST_NAMED = 4
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "*": "{*}", "\n": " ", "–": "--"}
    | {"α": r"$\alpha$", "β": r"$\beta$", "ρ": r"$\rho$", "±": r"$\pm$", "×": r"$\times$"}
    | {"·": r"$\cdot$", "“": "``", "”": "''"}
)


@dataclass(frozen=True)
class ResultTable:
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    """Text, numbers, and None for an empty cell."""
    labels: int = 1
    """How many columns on the left name the row. The others align right."""
    caption: str = ""
    """For LaTeX, where the table stands alone."""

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

    def markdown(self) -> str:
        header, *rows = [self.header, *self.cells()]
        lines = [header, self._by_side("---", "---:"), *rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def latex(self) -> str:
        header, *rows = (
            " & ".join(cell.translate(_LATEX) for cell in line) + r" \\"
            for line in [self.header, *self.cells()]
        )
        begin = rf"\begin{{tabular}}{{{''.join(self._by_side('l', 'r'))}}}"
        lines = [begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
        if self.caption:
            caption = rf"\caption{{{self.caption.translate(_LATEX)}}}"
            lines = [r"\begin{table}", r"\centering", caption, *lines, r"\end{table}"]
        return "\n".join([*lines, ""])

    def _by_side(self, left: str, right: str) -> list[str]:
        return [left] * self.labels + [right] * (len(self.header) - self.labels)


def ranking_in_words(ranking: Ranking, names: Sequence[str], feat: str) -> str:
    """Who won, with a `feat` such as "the lowest error", and whether the lead is real."""
    winners, beaten, undecided = (
        _listed([f"“{names[index]}”" for index in part])
        for part in ((ranking.best, *ranking.tied), ranking.beaten, ranking.undecided)
    )
    sentences = [f"{winners} {'share' if ranking.tied else 'has'} {feat}."]
    if beaten:
        sentences += [f"The lead over {beaten} is more than chance (paired test, p < {LEVEL})."]
    if undecided:
        sentences += [f"The lead over {undecided} could be chance."]
    return " ".join(sentences)


def _listed(words: Sequence[str]) -> str:
    """A large experiment's losers would fill the page."""
    if len(words) > _MOST_NAMED:
        words = [*words[: _MOST_NAMED - 1], f"{len(words) - _MOST_NAMED + 1} others"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _shown(value: object) -> str:
    if value is None:
        return "–"
    return f"{value:.2f}" if isinstance(value, float) else str(value)
