"""A tracked video: its frames under their landmarks, and the fit's score over time."""

import cv2
import numpy as np
import plotly.graph_objects as go
from PIL import ImageColor

from shapewright.engine.fitting.tracking import Step
from shapewright.engine.records import Array, Image, Scheme
from shapewright.engine.segmentation import outline
from shapewright.workbench.figures import style
from shapewright.workbench.figures.color import outline_layer
from shapewright.workbench.figures.overlays import Layer, tile

CARRIED = "#CC79A7"
_LONGER_SIDE = (640, 1280)
_MOST_PLOTTED = 2000


def overlay_size(image: Image) -> tuple[int, int]:
    """Large enough for the dots, small enough to encode quickly, and even, as H.264 needs."""
    scale = np.clip(max(image.shape[:2]), *_LONGER_SIDE) / max(image.shape[:2])
    width, height = (2 * max(round(scale * side / 2), 1) for side in image.shape[1::-1])
    return width, height


def overlay_frame(image: Image, step: Step, scheme: Scheme, size: tuple[int, int]) -> Image:
    """A carried shape shows only as its outline, since its single points mean little."""
    if step.ok:
        return tile(image, [Layer(step.points, scheme, style.FIT)], size=size)
    picture = tile(image, [outline_layer(outline(step.points), CARRIED)], size=size)
    for color, thickness in (("black", 4), ("white", 1)):
        shade, font = ImageColor.getrgb(color), cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(picture, step.status, (12, 28), font, 0.7, shade, thickness, cv2.LINE_AA)
    return picture


def score_plot(frames: Array, scores: Array, statuses: Array, current: int) -> go.Figure:
    """In a long video, each mark stands for the worst of a stretch of frames."""
    stretches = np.array_split(np.arange(len(frames)), min(len(frames), _MOST_PLOTTED))
    rows = np.array([stretch[scores[stretch].argmin()] for stretch in stretches])
    figure = style.new_figure("Frame", "Fit score", 210, yaxis_range=[-0.05, 1.05])
    hover = "Frame %{x}: %{y:.2f}<extra></extra>"
    figure.add_scatter(
        x=frames[rows], y=scores[rows], mode="lines", showlegend=False, hovertemplate=hover
    )
    marks = (
        ("detected", style.FIT, "triangle-up", 9),
        ("carried", CARRIED, "circle", 5),
        ("lost", style.ALERT, "x", 6),
    )
    for status, color, symbol, size in marks:
        shown = rows[statuses[rows] == status]
        figure.add_scatter(
            x=frames[shown],
            y=scores[shown],
            mode="markers",
            marker={"color": color, "symbol": symbol, "size": size},
            name=status.capitalize(),
            showlegend=True,
            hovertemplate=hover,
        )
    return figure.add_vline(current, line={"color": style.MUTED, "width": 1})
