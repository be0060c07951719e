"""Learned objectives: the lines that they search, and their values along them."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from shapewright.engine.records import Array, Image, Points
from shapewright.workbench.figures import style
from shapewright.workbench.figures.photos import add_lines, photo_figure

_WAYS = (("Across the contour", style.FIT, "solid"), ("Along it", style.LABEL, "dash"))


def search_lines(image: Image, shape: Points, shown: Sequence[int], reach: Array) -> go.Figure:
    """`reach` is `(len(shown), 2, 2)`: from each point to the end of each of its two lines."""
    figure, points = photo_figure(image, [], shape), shape[list(shown)]
    for way, (_, color, _) in enumerate(_WAYS):
        add_lines(figure, np.stack([points - reach[:, way], points + reach[:, way]], axis=1), color)
    return figure.update_layout(height=360)


def objective_curves(displacements: Array, curves: Array) -> go.Figure:
    """Both directions' curves beside the ideal V, all in pixels."""
    figure = style.new_figure("Displacement (pixels)", "Objective (pixels)")
    ideal = ("Ideal", style.MUTED, "dot")
    for (name, color, dash), y in zip((*_WAYS, ideal), (*curves, abs(displacements)), strict=True):
        figure.add_scatter(
            x=displacements,
            y=y,
            mode="lines",
            name=name,
            line={"color": color, "dash": dash},
            hovertemplate="%{y:.2f} at %{x:.2f}<extra></extra>",
        )
    return figure
