"""The mean shape, the aligned shapes, the variance of each mode, and the shapes that they make."""

import numpy as np
import plotly.graph_objects as go

from shapewright.engine.records import Array, Points, Scheme
from shapewright.engine.shape.model import ShapeModel
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer, around
from shapewright.workbench.figures.photos import add_lines, add_shape

_MOST_CLOUD_POINTS = 6000
_MOST_MODES = 20
_MOST_NUMBERED = 100
_MAGNIFICATIONS = (1, 2, 5, 10, 20)
_VISIBLE_DEVIATION = 0.03
"""The least first mode, relative to centroid size, whose effect is plain to see."""


def scheme_figure(mean: Points, scheme: Scheme) -> go.Figure:
    """The mean shape with its points' numbers, its mirror pairs and its reference pair."""
    figure = style.new_canvas(height=380)
    pairs = tuple((i, j) for i, j in enumerate(scheme.mirror or ()) if i < j)
    if pairs:
        legend = {"name": "Mirror pairs", "showlegend": True, "opacity": 0.3}
        add_lines(figure, mean[np.array(pairs)], style.MUTED, **legend)
    add_shape(figure, Layer(mean, scheme, style.MAIN))
    numbers = np.arange(1, scheme.n_points + 1)
    figure.add_scatter(
        x=mean[:, 0],
        y=mean[:, 1],
        mode="markers+text",
        marker={"size": 9, "opacity": 0},  # Text keeps its distance from a marker.
        text=numbers.astype(str),
        textposition="top right",
        textfont={"size": 10},
        name="Numbers",
        visible=scheme.n_points <= _MOST_NUMBERED or "legendonly",
        showlegend=True,
        hoverinfo="skip",
    )
    if scheme.reference_pair:
        ends = mean[np.array([scheme.reference_pair])]
        add_lines(figure, ends, style.FIT, name="Reference pair", showlegend=True)
    return figure


def procrustes_cloud(aligned: Array, model: ShapeModel, scheme: Scheme) -> go.Figure:
    """The points of `(m, n, 2)` aligned shapes around their mean."""
    step = -(-aligned[..., 0].size // _MOST_CLOUD_POINTS)
    x, y = aligned[::step].reshape(-1, 2).T
    figure = style.new_canvas()
    figure.add_scatter(
        x=x,
        y=y,
        mode="markers",
        marker={"color": style.MAIN, "opacity": 0.45},
        name="Aligned labels",
        hoverinfo="skip",
    )
    add_shape(figure, Layer(model.mean, scheme, style.FIT, "Mean"))
    # Small dots, since the cloud around each may be no larger than a usual one.
    return figure.update_traces(marker_size=3, marker_line_width=0).update_legends(
        itemsizing="constant"
    )


def variance_plot(model: ShapeModel) -> go.Figure:
    shares = 100 * model.variances[:_MOST_MODES] / model.total_variance
    modes = np.arange(1, len(shares) + 1)
    hover = "Mode %{x}: %{y:.1f}%<extra></extra>"
    figure = style.new_figure("Mode", "Variance explained (%)", yaxis_range=[0, 102])
    figure.add_bar(x=modes, y=shares, name="Each mode", hovertemplate=hover)
    figure.add_scatter(x=modes, y=shares.cumsum(), name="Together", hovertemplate=hover)
    return figure.update_xaxes(tick0=1, dtick=1 + len(shares) // 8)


def shape_instance(model: ShapeModel, scheme: Scheme, deviations: Array) -> go.Figure:
    """The shape so many standard deviations from the mean, magnified if shapes vary little."""
    needed = _VISIBLE_DEVIATION / np.sqrt(model.variances[0])
    factor = next((each for each in _MAGNIFICATIONS if each >= needed), _MAGNIFICATIONS[-1])
    shape = model.instance(factor * deviations)
    name = "With these modes" + (f", magnified ×{factor}" if factor > 1 else "")
    figure = style.new_canvas()
    if not scheme.contours:
        add_lines(figure, np.stack([model.mean, shape], axis=1), style.MUTED)
    add_shape(figure, Layer(model.mean, scheme, style.MUTED, "Mean", dots=False))
    add_shape(figure, Layer(shape, scheme, style.FIT, name))
    # A fixed frame, so that moving a slider moves the shape and not the axes.
    left, top, width, height = around(model.mean, margin=0.12, least=0)
    figure.update_xaxes(range=[left, left + width])
    return figure.update_yaxes(range=[top + height, top], autorange=False)
