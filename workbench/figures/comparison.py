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
_GAP = 0.006
_TITLE_ROOM = 0.1


def side_by_side(image: Image, panels: Mapping[str, Sequence[Layer]], focus: Points) -> go.Figure:
    """The photo once for each title, under its layers. Zooming one panel zooms them all."""
    across = min(len(panels), PANELS_ACROSS)
    down = -(-len(panels) // across)
    figure = style.new_figure(height=down * _PANEL_HEIGHT, dragmode="pan", showlegend=False)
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
        figure.add_traces(drawn.update_traces(xaxis=x, yaxis=y, marker_size=4).data)
    return figure


def error_bars(estimates: Mapping[str, Estimate], start: float) -> go.Figure:
    """Each variant's mean error and its interval, against the error before fitting."""
    means = np.array([each.mean for each in estimates.values()])
    low, high = np.array([each.interval or (each.mean,) * 2 for each in estimates.values()]).T
    figure = style.new_figure("Mean error (%)", yaxis_autorange="reversed")
    figure.add_bar(
        x=means,
        y=list(estimates),
        orientation="h",
        marker_color=[style.SERIES[index % len(style.SERIES)] for index in range(len(means))],
        error_x={"array": high - means, "arrayminus": means - low, "color": style.MUTED},
        hovertemplate="%{y}: %{x:.2f}%<extra></extra>",
    )
    line = {"color": style.MUTED, "dash": "dash"}
    figure.add_vline(start, line=line, annotation_text="Before fitting", annotation_position="top")
    return figure.update_layout(margin_t=28)


def error_curves(errors_by_name: Mapping[str, Array], start: Array) -> go.Figure:
    """Cumulative errors, on an axis that a variant which diverges does not stretch."""
    figure = cumulative_error(errors_by_name, start)
    limit = min(figure.data[0].x[-1], 2 * np.percentile(start, 95))
    figure.data[-1].line.color = style.MUTED
    return figure.update_xaxes(range=[0, limit])
