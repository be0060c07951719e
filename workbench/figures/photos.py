"""A zoomable photo under its landmarks."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from shapewright.engine.images import encode_image
from shapewright.engine.records import Array, Image, Points
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer, around, contour_segments
from shapewright.workbench.tasks.thumbnails import shrink

_LONGEST_SIDE = 2000


def photo_figure(image: Image, layers: Sequence[Layer], focus: Points | None = None) -> go.Figure:
    """The photo with each layer over it, at first zoomed to the points in `focus`."""
    height, width = image.shape[:2]
    jpeg = b64encode(encode_image(shrink(image, _LONGEST_SIDE), ".jpg")).decode()
    figure = style.new_canvas(height=420)
    figure.add_layout_image(
        source=f"data:image/jpeg;base64,{jpeg}",
        xref="x",
        yref="y",
        x=-0.5,
        y=-0.5,
        sizex=width,
        sizey=height,
        sizing="stretch",
        layer="below",
    )
    for layer in layers:
        add_shape(figure, layer)
    left, top, across, down = (0, 0, width, height) if focus is None else around(focus)
    figure.update_xaxes(range=[left, left + across])
    return figure.update_yaxes(range=[top + down, top], autorange=False)


def add_lines(figure: go.Figure, segments: Array, color: str, **legend: Any) -> None:
    """`(k, 2, 2)` separate segments as one trace."""
    gaps = np.full((len(segments), 1, 2), np.nan)
    x, y = np.concatenate([segments, gaps], axis=1).reshape(-1, 2).T
    line = {"color": color, "width": 1.5}
    legend = {"showlegend": False} | legend
    figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip", **legend)


def add_shape(figure: go.Figure, layer: Layer) -> None:
    """Contours and named points, under one entry in the legend."""
    segments = contour_segments(layer.points, layer.scheme)
    dots = layer.dots or not len(segments)
    listed = not layer.name or any(trace.name == layer.name for trace in figure.data)
    legend = {"name": layer.name, "legendgroup": layer.name}
    add_lines(figure, segments, layer.color, **legend, showlegend=not listed and not dots)
    if dots:
        figure.add_scatter(
            x=layer.points[:, 0],
            y=layer.points[:, 1],
            mode="markers",
            marker={
                "color": layer.color,
                "size": 6 if layer.scheme.n_points > 30 else 9,
                "line": {"color": "black", "width": 0.5},
            },
            **legend,
            showlegend=not listed,
            text=[style.plain(name) for name in layer.scheme.point_names],
            hoverinfo="text",
        )
