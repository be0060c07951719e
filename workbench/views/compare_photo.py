"""One photo of a color comparison, fitted under each variant (the paper's Figure 4)."""

import numpy as np
import streamlit as st

from shapewright.db.project import Project
from shapewright.db.runs import Run
from shapewright.engine.comparison import Comparison, in_light
from shapewright.engine.images import read_image
from shapewright.engine.records import Image
from shapewright.workbench.figures import style
from shapewright.workbench.figures.comparison import PANELS_ACROSS, side_by_side
from shapewright.workbench.figures.overlays import Layer
from shapewright.workbench.tasks.comparison import (
    adapted_template,
    most_telling_light,
    tested_images,
)
from shapewright.workbench.tasks.comparison_tables import fitter_labels, light_label
from shapewright.workbench.views import results


def show(project: Project, run: Run, comparison: Comparison) -> None:
    images = tested_images(project, run, comparison)
    if not images:
        st.info("The images that this comparison was measured on have all been removed.")
        return
    lights = comparison.plan.lights
    with st.container(horizontal=True, vertical_alignment="center"):
        row = st.selectbox(
            "Photo",
            list(images),
            format_func=lambda row: images[row].name,
            label_visibility="collapsed",
            width=300,
        )
        light = st.selectbox(
            "Light",
            range(len(lights)),
            most_telling_light(comparison),
            format_func=lambda index: light_label(lights[index]),
            label_visibility="collapsed",
            width=420,
        )
    photo = in_light(read_image(images[row].path), lights[light])
    _panels(comparison, photo, row, light)
    _templates(comparison, photo, row, light)


def _panels(comparison: Comparison, photo: Image, row: int, light: int) -> None:
    scheme, start, label = comparison.scheme, comparison.starts[row], comparison.labels[row]
    under = [
        Layer(start, scheme, style.MUTED, "Start", dots=False),
        Layer(label, scheme, style.LABEL, "Label", dots=False),
    ]
    fits, errors = comparison.points[row, :, light], comparison.errors[row, :, light]
    panels = {
        f"{name} · error {error:.2f}%": [*under, Layer(points, scheme, style.FIT, "Fit")]
        for name, points, error in zip(fitter_labels(comparison.plan), fits, errors, strict=True)
    }
    plot = side_by_side(photo, panels, np.concatenate([start, label]))
    results.figure(plot, "The panels zoom together.", "fits-by-color", wide=True)


def _templates(comparison: Comparison, photo: Image, row: int, light: int) -> None:
    plan = comparison.plan
    grid = st.grid(min(len(plan.fitters), PANELS_ACROSS))
    fits = comparison.points[row, :, light]
    for (variant, _), name, points in zip(plan.fitters, fitter_labels(plan), fits, strict=True):
        picture = adapted_template(comparison, variant, photo, points)
        with grid.container(horizontal_alignment="center", gap=None):
            st.image(picture, output_format="PNG", alt=f"The template: {name}")
            st.caption(f"Template: {name}", text_alignment="center")
