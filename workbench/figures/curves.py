"""Plots of fitting error. Errors are in percent of the scheme's reference length."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from shapewright.engine.records import Array, Points, Scheme
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer
from shapewright.workbench.figures.photos import add_shape

_CURVE_STEPS = 400
_MOST_NAMED_POINTS = 20
_DASHES = ("solid", "dot", "dash", "dashdot")


def cumulative_error(errors_by_name: Mapping[str, Array], start: Array | None = None) -> go.Figure:
    """For each set of `(m,)` errors, the share of objects that are at or below each error.

    The `start` shapes' errors are drawn for comparison, and do not widen the axis.
    """
    finite = [errors[np.isfinite(errors)] for errors in errors_by_name.values()]
    limit = 1.8 * max((np.percentile(errors, 95) for errors in finite if len(errors)), default=1)
    errors_by_name = {**errors_by_name, **({} if start is None else {"Start shape": start})}
    thresholds = np.linspace(0, limit, _CURVE_STEPS)
    figure = style.new_figure("Error (%)", "Objects within it (%)", yaxis_range=[0, 102])
    for index, (name, errors) in enumerate(errors_by_name.items()):
        figure.add_scatter(
            x=thresholds,
            y=100 * np.searchsorted(np.sort(errors), thresholds, side="right") / len(errors),
            mode="lines",
            line={"dash": _DASHES[index % len(_DASHES)]},
            name=style.plain(name),
            showlegend=True,
            hovertemplate="%{y:.0f}% within %{x:.2f}%<extra></extra>",
        )
    return figure


def paired_errors(
    before: Array, after: Array, names: Sequence[str], titles: tuple[str, str]
) -> go.Figure:
    """Each object's error under one model against that under another."""
    across, up = (f"{style.plain(title)}: error (%)" for title in titles)
    figure = style.new_figure(across, up)
    ends = [0, max(before.max(), after.max())]
    line = {"color": style.MUTED, "width": 1, "dash": "dot"}
    figure.add_scatter(x=ends, y=ends, mode="lines", line=line, name="No change", hoverinfo="skip")
    for name, rows, color, symbol in (
        ("Better", after <= before, style.MAIN, "triangle-down"),
        ("Worse", after > before, style.ALERT, "triangle-up"),
    ):
        figure.add_scatter(
            x=before[rows],
            y=after[rows],
            mode="markers",
            marker={"color": color, "symbol": symbol, "opacity": 0.8},
            name=f"{name} ({rows.sum():,})",
            text=[style.plain(names[row]) for row in np.flatnonzero(rows).tolist()],
            hovertemplate="%{text}: %{x:.2f}% to %{y:.2f}%<extra></extra>",
        )
    return figure


def error_by_point(errors: Array, mean_shape: Points, scheme: Scheme) -> go.Figure:
    """Each point's mean error, as the color and size of its dot on the mean shape."""
    shown = np.isfinite(errors)
    names = np.array(scheme.point_names)[shown]
    figure = style.new_canvas()
    add_shape(figure, Layer(mean_shape, scheme, style.MUTED, dots=False))
    return figure.add_scatter(
        x=mean_shape[shown, 0],
        y=mean_shape[shown, 1],
        mode="markers+text" if scheme.n_points <= _MOST_NAMED_POINTS else "markers",
        textposition="top center",
        marker={
            "color": errors[shown],
            "colorscale": "Viridis",
            "colorbar": {"title": "Error (%)", "thickness": 10},
            "size": 5 + 11 * errors[shown] / errors[shown].max(initial=1e-9),
            "line": {"color": style.MUTED, "width": 0.5},
        },
        text=[style.plain(name) for name in names],
        hovertemplate="%{text}: %{marker.color:.2f}%<extra></extra>",
        showlegend=False,
    )


def learning_curve(counts: Sequence[int], errors: Sequence[float], height: int = 320) -> go.Figure:
    """Held-out error against the number of labelled objects that each model learned from."""
    figure = style.new_figure("Labelled objects", "Held-out error (%)", height)
    figure.add_scatter(
        x=list(counts),
        y=list(errors),
        mode="lines+markers",
        hovertemplate="%{x} objects: %{y:.2f}%<extra></extra>",
    )
    return figure.update_yaxes(rangemode="tozero")
