"""One photo of a color comparison, fitted under each variant (the paper's Figure 4)."""

import numpy as np
import streamlit as st

from shapewright.db.images import ImageFilter, list_images
from shapewright.db.project import Project
from shapewright.db.runs import Run, inputs_of
from shapewright.engine.comparison import Comparison, in_light
from shapewright.engine.images import read_image
from shapewright.engine.records import Image
from shapewright.workbench.figures import style
from shapewright.workbench.figures.comparison import PANELS_ACROSS, side_by_side
from shapewright.workbench.figures.overlays import Layer
from shapewright.workbench.tasks.comparison import adapted_template
from shapewright.workbench.tasks.comparison_tables import fitter_labels, light_label
from shapewright.workbench.views import kit


def show(project: Project, run: Run, comparison: Comparison) -> None:
    read = inputs_of(project, run.id)
    ids = [read[position][0] for position in comparison.positions]
    images = {image.id: image for image in list_images(project, ImageFilter(ids=ids))}
    rows = [row for row, image_id in enumerate(ids) if image_id in images]
    if not rows:
        st.info("The images that this comparison was measured on have all been removed.")
        return
    lights = comparison.plan.lights
    with st.container(horizontal=True, vertical_alignment="center"):
        row = st.selectbox(
            "Photo",
            rows,
            format_func=lambda row: images[ids[row]].name,
            label_visibility="collapsed",
            width=300,
        )
        # The light in which the variants differ most is the one worth a first look.
        telling = int(np.ptp(comparison.after[..., -1].mean(axis=0), axis=0).argmax())
        light = st.selectbox(
            "Light",
            range(len(lights)),
            telling,
            format_func=lambda index: light_label(lights[index]),
            label_visibility="collapsed",
            width=420,
        )
        colors = kit.legend({"start": style.MUTED, "label": style.LABEL, "fit": style.FIT})
        st.caption(f"{colors} &ensp; The panels zoom together.")
    photo = in_light(read_image(images[ids[row]].path), lights[light])
    _panels(comparison, photo, row, light)
    _templates(comparison, photo, row, light)


def _panels(comparison: Comparison, photo: Image, row: int, light: int) -> None:
    scheme, start, label = comparison.scheme, comparison.starts[row], comparison.labels[row]
    under = [Layer(start, scheme, style.MUTED, dots=False), Layer(label, scheme, dots=False)]
    fits, errors = comparison.points[row, :, light], comparison.after[row, :, light, -1]
    panels = {
        f"{name} · error {error:.2f}%": [*under, Layer(points, scheme, style.FIT)]
        for name, points, error in zip(fitter_labels(comparison.plan), fits, errors, strict=True)
    }
    kit.chart(side_by_side(photo, panels, np.concatenate([start, label])))


def _templates(comparison: Comparison, photo: Image, row: int, light: int) -> None:
    plan = comparison.plan
    grid = st.grid(min(len(plan.fitters), PANELS_ACROSS))
    fits = comparison.points[row, :, light]
    for (variant, _), name, points in zip(plan.fitters, fitter_labels(plan), fits, strict=True):
        picture = adapted_template(comparison, variant, photo, points)
        with grid.container(horizontal_alignment="center", gap=None):
            st.image(picture, output_format="PNG", alt=f"The template: {name}")
            st.caption(f"Template: {name}", text_alignment="center")
