"""The shape model: the aligned shapes, the variance of each mode, and the shapes it makes."""

import numpy as np
import plotly.graph_objects as go

from shapewright.engine.records import Array, Scheme
from shapewright.engine.shape.model import ShapeModel
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer, around
from shapewright.workbench.figures.photos import add_shape

_MOST_CLOUD_POINTS = 6000
_MOST_MODES = 20


def procrustes_cloud(aligned: Array, model: ShapeModel, scheme: Scheme) -> go.Figure:
    """The points of `(m, n, 2)` aligned shapes around their mean."""
    step = -(-aligned[..., 0].size // _MOST_CLOUD_POINTS)
    x, y = aligned[::step].reshape(-1, 2).T
    figure = style.new_canvas()
    figure.add_scatter(
        x=x,
        y=y,
        mode="markers",
        marker={"color": style.MAIN, "size": 3, "opacity": 0.35},
        name="Aligned labels",
        hoverinfo="skip",
    )
    add_shape(figure, Layer(model.mean, scheme, style.FIT, "Mean"))
    return figure


def variance_plot(model: ShapeModel) -> go.Figure:
    shares = 100 * model.variances[:_MOST_MODES] / model.total_variance
    modes = np.arange(1, len(shares) + 1)
    hover = "Mode %{x}: %{y:.1f}%<extra></extra>"
    figure = style.new_figure("Mode", "Variance explained (%)", yaxis_range=[0, 102])
    figure.add_bar(x=modes, y=shares, name="Each mode", hovertemplate=hover)
    figure.add_scatter(x=modes, y=shares.cumsum(), name="Together", hovertemplate=hover)
    return figure.update_xaxes(tick0=1, dtick=1 + len(shares) // 8)


def shape_instance(model: ShapeModel, scheme: Scheme, deviations: Array) -> go.Figure:
    figure = style.new_canvas()
    add_shape(figure, Layer(model.mean, scheme, style.MUTED, "Mean"))
    add_shape(figure, Layer(model.instance(deviations), scheme, style.FIT, "With these modes"))
    # A fixed frame, so that moving a slider moves the shape and not the axes.
    left, top, width, height = np.array(around(1000 * model.mean, margin=0.12)) / 1000
    figure.update_xaxes(range=[left, left + width])
    return figure.update_yaxes(range=[top + height, top], autorange=False)
