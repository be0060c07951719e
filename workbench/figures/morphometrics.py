"""Principal-component scores by label, and the deformations that the components stand for."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
import plotly.graph_objects as go

from shapewright.engine.morphometrics import Morphometrics, deformation_grid
from shapewright.engine.records import Points
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer, around
from shapewright.workbench.figures.photos import add_shape

_SYMBOLS = ("circle", "triangle-up", "square", "diamond", "x", "triangle-down", "cross", "star")
_MARKS = list(product(_SYMBOLS, style.SERIES))


def component_name(shapes: Morphometrics, index: int) -> str:
    return f"PC{index + 1} ({shapes.variances[index] / shapes.variances.sum():.1%})"


def score_plot(
    shapes: Morphometrics, across: int, up: int, labels: Sequence[str | None] | None
) -> go.Figure:
    """Both axes have one scale, so distances in the plot are distances between shapes."""
    figure = style.new_figure(component_name(shapes, across), component_name(shapes, up), 420)
    for name, members, symbol, color in _groups(labels or [None] * len(shapes.samples)):
        figure.add_scatter(
            x=shapes.scores[members, across],
            y=shapes.scores[members, up],
            mode="markers",
            marker={"symbol": symbol, "color": color, "size": 9, "opacity": 0.85},
            name=style.plain(name),
            text=[style.plain(shapes.samples[index].name) for index in members],
            hoverinfo="text+name" if labels else "text",
        )
    legend = {"orientation": "v", "x": 1, "y": 1, "yanchor": "top"}
    figure.update_layout(showlegend=bool(labels), legend=legend)
    return figure.update_xaxes(showgrid=True, zeroline=True).update_yaxes(scaleanchor="x")


def deformations(shapes: Morphometrics, changes: Sequence[Points]) -> list[go.Figure]:
    """The mean shape plus each change, on the grid that bends with it, all at one scale."""
    bent = [shapes.mean + change for change in changes]
    gap = np.full((1, 2), np.nan)
    grids = [
        np.vstack([np.r_[line, gap] for line in deformation_grid(shapes.mean, b)]) for b in bent
    ]
    left, top, width, height = around(*grids, margin=0.01, least=0)
    return [
        _on_grid(shapes, shape, grid)
        .update_xaxes(range=[left, left + width])
        .update_yaxes(range=[top + height, top], autorange=False)
        for shape, grid in zip(bent, grids, strict=True)
    ]


def _on_grid(shapes: Morphometrics, shape: Points, grid: Points) -> go.Figure:
    figure, scheme = style.new_canvas(height=185), shapes.samples[0].scheme
    line = {"color": style.MUTED, "width": 0.6}
    figure.add_scatter(x=grid[:, 0], y=grid[:, 1], mode="lines", line=line, hoverinfo="skip")
    points = np.full((scheme.n_points, 2), np.nan)
    points[shapes.used] = shape
    add_shape(figure, Layer(points, scheme, style.MAIN))
    figure.update_traces(marker_size=3 if len(shape) > 30 else 6, marker_line_width=0)
    return figure.update_layout(margin=dict.fromkeys("lrtb", 0), showlegend=False)


def _groups(labels: Sequence[str | None]) -> list[tuple[str, list[int], str, str]]:
    """Name, members, symbol and color. Where the marks run out, the smallest groups share gray."""
    members: dict[str | None, list[int]] = defaultdict(list)
    for index, label in enumerate(labels):
        members[label].append(index)
    if list(members) == [None]:
        return [("", members[None], *_MARKS[0])]
    unlabelled = members.pop(None, [])
    ranked = sorted(members, key=lambda label: -len(members[label]))
    marked = zip(sorted(ranked[: len(_MARKS)], key=members.__getitem__), _MARKS, strict=False)
    groups = [(str(label), members[label], *mark) for label, mark in marked]
    others = [index for label in ranked[len(_MARKS) :] for index in members[label]]
    rest = [("other labels", others, "circle"), ("no label", unlabelled, "circle-open")]
    return [(*group, style.MUTED) for group in rest if group[1]] + groups
