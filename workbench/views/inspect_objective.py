"""A model's learned objectives on one photo, against the displacement of a point."""

import numpy as np
import streamlit as st

from shapewright.engine.fitting.model import Model
from shapewright.engine.fitting.objective.fitter import ObjectiveFitter
from shapewright.engine.records import Image, Points
from shapewright.engine.shape.frame import size_of
from shapewright.workbench.figures.objective import objective_curves, search_lines
from shapewright.workbench.views import kit

_DISPLACEMENTS = np.linspace(-1, 1, 41)


@st.fragment
def show(model: Model, image: Image, points: Points) -> None:
    """Displacements are from `points`, which face as the model does."""
    fitter, names = model.fitter, model.scheme.point_names
    if not isinstance(fitter, ObjectiveFitter):
        return
    present = np.flatnonzero(np.isfinite(points).all(axis=1)).tolist()
    shape, levels = model.shape_model.complete(points), range(len(fitter.levels))
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        point = st.selectbox(
            "Point",
            [-1, *present],
            format_func=lambda index: "Mean of all points" if index < 0 else names[index],
            width=260,
        )
        level = st.segmented_control(
            "Level, coarse to fine",
            levels,
            default=levels[len(levels) // 2],
            required=True,
            format_func=lambda index: str(index + 1),
        )
    shown = present if point < 0 else [point]
    radius = fitter.levels[level].radius * size_of(shape, fitter.reference)
    curves = fitter.curves(image, shape, level, _DISPLACEMENTS)[shown].mean(axis=0)
    photo, plot = st.columns([2, 3], gap="large")
    with photo:
        lines = radius * fitter.directions(shape)[shown]
        kit.chart(search_lines(image, shape, shown, lines), "objective lines")
    with plot:
        kit.chart(objective_curves(radius * _DISPLACEMENTS, radius * curves), "objective curves")
        st.caption(
            "How far the objective takes a displaced point to be from its true place. A sharp "
            "minimum at 0 holds the point there; where the curve is flat, the shape model decides."
        )
