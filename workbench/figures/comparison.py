"""One photo under each color variant, and the variants' errors with their intervals."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from shapewright.engine.comparison.summary import Estimate
from shapewright.engine.records import Array, Image, Points
from shapewright.workbench.figures import style
from shapewright.workbench.figures.curves import cumulative_error
from shapewright.workbench.figures.overlays import Layer
from shapewright.workbench.figures.photos import add_shape, photo_figure

PANELS_ACROSS = 4
_PANEL_HEIGHT = 300
_PLOT_HEIGHT = 260
# Past this many times the start's error, one variant would squeeze the others into a corner.
_DIVERGED = 2
_GAP = 0.006
_TITLE_ROOM = 0.1


def side_by_side(image: Image, panels: Mapping[str, Sequence[Layer]], focus: Points) -> go.Figure:
    """The photo once for each title, under its layers. Zooming one panel zooms them all."""
    across = min(len(panels), PANELS_ACROSS)
    down = -(-len(panels) // across)
    figure = style.new_figure(height=down * _PANEL_HEIGHT, dragmode="pan")
    figure.update_layout(legend={"y": 0, "yanchor": "top"})
    plain = photo_figure(image, [], focus).layout
    for index, (title, layers) in enumerate(panels.items()):
        (row, column), number = divmod(index, across), str(index + 1) if index else ""
        x, y = f"x{number}", f"y{number}"
        left, top = column / across, 1 - (row + _TITLE_ROOM) / down
        figure.layout[f"xaxis{number}"] = plain.xaxis.to_plotly_json() | {
            "domain": [left + _GAP, left + 1 / across - _GAP],
            "anchor": y,
            "matches": "x" if index else None,
        }
        figure.layout[f"yaxis{number}"] = plain.yaxis.to_plotly_json() | {
            "domain": [max(1 - (row + 1) / down, 0), top],
            "anchor": x,
            "matches": "y" if index else None,
            "scaleanchor": None if index else "x",
        }
        figure.add_layout_image(plain.images[0], xref=x, yref=y)
        figure.add_annotation(
            text=style.plain(title),
            x=left + 0.5 / across,
            y=top,
            xref="paper",
            yref="paper",
            xanchor="center",
            yanchor="bottom",
            showarrow=False,
        )
        drawn = style.new_canvas()
        for layer in layers:
            add_shape(drawn, layer)
        if index:
            drawn.update_traces(showlegend=False)
        figure.add_traces(drawn.update_traces(xaxis=x, yaxis=y, marker_size=4).data)
    return figure


def error_bars(estimates: Mapping[str, Estimate], start: float) -> go.Figure:
    """Each variant's mean error and its interval, against the error before fitting."""
    means = np.array([each.mean for each in estimates.values()])
    low, high = np.array([each.interval or (each.mean,) * 2 for each in estimates.values()]).T
    figure = style.new_figure("Mean error (%)", height=max(_PLOT_HEIGHT, 80 + 36 * len(means)))
    if means.max() > _DIVERGED * start:
        figure.update_xaxes(
            type="log", tickvals=np.outer(10.0 ** np.arange(-2, 5), [1, 2, 5]).ravel()
        )
    else:
        figure.update_xaxes(range=[0, 1.12 * max(high.max(), start)])
    figure.update_yaxes(range=[len(means) - 0.5, -0.7])
    figure.add_scatter(
        x=means,
        y=list(estimates),
        mode="markers+text",
        marker={"size": 10, "color": np.resize(style.SERIES, len(means))},
        error_x={"array": high - means, "arrayminus": means - low, "color": style.MUTED},
        texttemplate="%{x:.2f}",
        textposition="top center",
        cliponaxis=False,
        showlegend=False,
        hovertemplate="%{y}: %{x:.2f}%<extra></extra>",
    )
    line = {"color": style.MUTED, "dash": "dash", "width": 2}
    return figure.add_vline(start, line=line, opacity=1, name="Before fitting", showlegend=True)


def error_curves(errors_by_name: Mapping[str, Array], start: Array) -> go.Figure:
    """Cumulative errors, on an axis that a variant which diverges does not stretch."""
    limit = 2 * np.percentile(start, 95)
    within = {name: np.where(e > limit, np.inf, e).ravel() for name, e in errors_by_name.items()}
    figure = cumulative_error(within, start)
    figure.data[-1].line.color = style.MUTED
    return figure.update_layout(
        xaxis_range=[0, min(figure.data[0].x[-1], limit)], height=_PLOT_HEIGHT
    )
