"""The colors and the layout that all figures share.

The colors are Okabe and Ito's, which color-blind people can tell apart, and all show on both the
light and the dark theme. Backgrounds and fonts are left to the theme.
"""

from html import escape
from typing import Any

import plotly.graph_objects as go

LABEL = "#56B4E9"
"""Points that a person placed or accepted."""
FIT = "#E69F00"
"""Points that a model placed."""
ALERT = "#D55E00"
MAIN = "#2386C0"
MUTED = "#8A949E"
SERIES = (MAIN, FIT, "#009E73", "#CC79A7", LABEL, ALERT)


def plain(text: str) -> str:
    """Users' text for a plot, which would otherwise read tags and hover templates in it."""
    return escape(text, quote=False).replace("%{", "%&#123;")


def new_figure(x_title: str = "", y_title: str = "", height: int = 320, **layout: Any) -> go.Figure:
    figure = go.Figure()
    figure.update_layout(
        height=height,
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
        colorway=SERIES,
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        xaxis_title=x_title,
        yaxis_title=y_title,
    )
    return figure.update_layout(**layout)


def new_canvas(height: int = 320) -> go.Figure:
    """A figure in image coordinates: y down, equal scales, and no axes."""
    return new_figure(
        height=height,
        xaxis={"visible": False},
        yaxis={"visible": False, "autorange": "reversed", "scaleanchor": "x"},
        dragmode="pan",
    )
