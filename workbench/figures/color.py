"""Pictures of color: single channels, a photo's pixels in 3D, and influence as a heat map."""

import cv2
import numpy as np
import plotly.graph_objects as go

from shapewright.engine.color import SPACE_LABELS, color_space, to_image
from shapewright.engine.records import Array, Image, Points, Scheme
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer
from shapewright.workbench.tasks.color import COLOR_SPACES
from shapewright.workbench.tasks.color_correlation import PAPER_TOTALS, Correlations

_SCATTERED_PIXELS = 3000
_CAMERA = {"eye": {"x": 1.3, "y": -1.5, "z": 0.6}, "center": {"z": -0.2}}
# In gray levels. A channel with less range is shown as faint as it is, not as amplified rounding.
_LEAST_RANGE = 8


def channel_pictures(image: Image, space: str) -> dict[str, Image]:
    """Each channel in gray by its name, stretched over the range that it uses."""
    chosen = color_space(space, image)
    values = chosen.from_rgb(image)
    if space not in ("gray", "rgb"):
        low, high = np.percentile(values[::2, ::2], (0.5, 99.5), axis=(0, 1))
        spread = np.maximum(high - low, _LEAST_RANGE * chosen.level)
        values = 127.5 + (values - (low + high) / 2) * 255 / spread
    return dict(zip(chosen.channels, np.moveaxis(to_image(values), 2, 0), strict=True))


def pixel_scatter(pixels: Array, space: str) -> go.Figure:
    """A sample of `(p, 3)` pixels where the space puts them, each in its own color."""
    chosen = color_space(space, pixels)
    count = min(len(pixels), _SCATTERED_PIXELS)
    sample = np.random.default_rng(0).choice(pixels, count, replace=False)
    x, y, z = chosen.from_rgb(sample).T
    titles = {f"{axis}axis_title": name for axis, name in zip("xyz", chosen.channels, strict=True)}
    scene = {**titles, "aspectmode": "cube", "camera": _CAMERA}
    return style.new_figure(height=440, scene=scene).add_scatter3d(
        x=x,
        y=y,
        z=z,
        mode="markers",
        marker={"size": 2.5, "color": [f"#{pixel.tobytes().hex()}" for pixel in sample]},
        hovertemplate="%{x:.3g}, %{y:.3g}, %{z:.3g}<extra></extra>",
    )


def total_correlations(found: Correlations) -> go.Figure:
    """Bars with one deviation each way, beside the paper's."""
    paper = np.array([PAPER_TOTALS.get(space, (np.nan, np.nan)) for space in COLOR_SPACES])
    series = (
        ("These photos", found.means[:, 3], found.deviations[:, 3], ""),
        ("Ionita and Corcoran", *paper.T, "/"),
    )
    figure = style.new_figure(y_title="Total correlation", height=300, yaxis_range=[0, 1.05])
    for name, y, spread, hatching in series:
        figure.add_bar(
            x=[SPACE_LABELS[space] for space in COLOR_SPACES],
            y=y,
            error_y={"array": spread, "color": style.MUTED, "thickness": 1},
            name=name,
            marker_pattern={"shape": hatching, "fillmode": "overlay"},
            hovertemplate="%{x}: %{y:.2f}<extra></extra>",
        )
    return figure


def outline_layer(outline: Points, color: str) -> Layer:
    ring = ((*range(len(outline)), 0),) if len(outline) else ()
    return Layer(outline, Scheme.numbered(len(outline), ring), color)


def heat_map(weights: Array) -> Image:
    """Weights from 0 to 1 in Viridis."""
    bgr = cv2.applyColorMap(to_image(255 * weights), cv2.COLORMAP_VIRIDIS)
    return np.asarray(bgr[..., ::-1], np.uint8).reshape(*weights.shape, 3)
