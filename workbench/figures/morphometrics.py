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


def deformation(shapes: Morphometrics, change: Points) -> go.Figure:
    """The mean shape plus `change`, on the grid that bends with it."""
    scheme, shape = shapes.samples[0].scheme, shapes.mean + change
    gap = np.full((1, 2), np.nan)
    x, y = np.vstack([np.r_[line, gap] for line in deformation_grid(shapes.mean, shape)]).T
    figure = style.new_canvas(height=185)
    line = {"color": style.MUTED, "width": 0.6}
    figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False)
    points = np.full((scheme.n_points, 2), np.nan)
    points[shapes.used] = shape
    add_shape(figure, Layer(points, scheme, style.MAIN))
    figure.update_traces(marker_size=3 if len(shape) > 30 else 6, marker_line_width=0)
    # One frame for every grid, so that they can be compared.
    left, top, width, height = around(shapes.mean, margin=0.18, least=0)
    figure.update_layout(margin={"l": 0, "r": 0, "t": 0, "b": 0}, xaxis_range=[left, left + width])
    return figure.update_yaxes(range=[top + height, top], autorange=False)


def _groups(labels: Sequence[str | None]) -> list[tuple[str, list[int], str, str]]:
    """Name, members, symbol and color. Where the marks run out, the smallest groups share gray."""
    members: dict[str | None, list[int]] = defaultdict(list)
    for index, label in enumerate(labels):
        members[label].append(index)
    if list(members) == [None]:
        return [("", members[None], *_MARKS[0])]
    unlabelled = members.pop(None, [])
    ranked = sorted(members, key=lambda label: -len(members[label]))
    largest = [label for label in members if label in set(ranked[: len(_MARKS)])]
    groups = [(str(label), members[label], *mark) for label, mark in zip(largest, _MARKS)]  # noqa: B905
    others = [index for label in ranked[len(_MARKS) :] for index in members[label]]
    rest = [("other labels", others, "circle"), ("no label", unlabelled, "circle-open")]
    return [(*group, style.MUTED) for group in rest if group[1]] + groups
