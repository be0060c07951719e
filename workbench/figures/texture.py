"""What a texture fit saw at each step, how its error fell, and the warp that it ended with."""

from collections.abc import Sequence

import cv2
import numpy as np
import plotly.graph_objects as go

from shapewright.engine.fitting.appearance.fitter import Descent
from shapewright.engine.fitting.appearance.portrait import with_alpha
from shapewright.engine.fitting.appearance.texture import Reading
from shapewright.engine.fitting.appearance.view import COLORS
from shapewright.engine.morphometrics import deformation_grid
from shapewright.engine.records import Image, Points
from shapewright.engine.shape.warp import Warp
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer
from shapewright.workbench.figures.photos import add_lines, add_shape, photo_figure

PICTURE_SIZE = (260, 260)
_RESIDUAL_GAIN = 2


def reading_pictures(warp: Warp, reading: Reading) -> dict[str, Image]:
    """RGBA pictures by title, in the coarse pixels that the fit compared."""
    textures = {
        "Template": reading.template[:, :COLORS],
        "Warped photo": reading.texture[:, :COLORS],
        f"Residual, ×{_RESIDUAL_GAIN}": 128 + _RESIDUAL_GAIN * reading.residual[:, :COLORS],
    }
    pictures = {title: with_alpha(warp, colors) for title, colors in textures.items()}
    for picture in list(pictures.values())[1:]:
        picture[warp.picture(~reading.visible)] = 0
    return {
        title: np.asarray(cv2.resize(picture, PICTURE_SIZE, interpolation=cv2.INTER_NEAREST))
        for title, picture in pictures.items()
    }


def error_curve(descents: Sequence[Descent], step: int, error: float) -> go.Figure:
    """Each level's texture error by step, with a ring at the step and error that are shown."""
    figure = style.new_figure("Iteration", "Texture error (gray levels)", height=250)
    first = 0
    for number, descent in enumerate(descents, 1):
        figure.add_scatter(
            x=first + np.arange(len(descent.readings)),
            y=[reading.error for reading in descent.readings],
            mode="lines+markers",
            name=f"Level {number}",
            hovertemplate=f"%{{y:.2f}} · stopped because {descent.stop.value}",
        )
        first += len(descent.readings) - 1
    ring = {"symbol": "circle-open", "size": 16, "color": style.MUTED, "line_width": 2}
    return figure.add_scatter(
        x=[step], y=[error], mode="markers", marker=ring, showlegend=False, hoverinfo="skip"
    )


def spline_grid(image: Image, reference: Points, fit: Layer) -> go.Figure:
    """A grid around the reference shape, deformed onto the fit (the paper's Figure 3)."""
    lines = deformation_grid(reference, fit.points)
    figure = photo_figure(image, [], np.vstack(lines))
    pieces = np.vstack([np.stack([line[:-1], line[1:]], axis=1) for line in lines])
    add_lines(figure, pieces, style.LABEL, opacity=0.7)
    add_shape(figure, fit)
    return figure
