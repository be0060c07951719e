"""Fits over their photo, stage by stage, and fitting a photo that is not in the project."""

from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
import streamlit as st

from shapewright.engine.evaluation import point_errors
from shapewright.engine.fitting.appearance.fitter import TextureFitter
from shapewright.engine.fitting.model import Model
from shapewright.engine.images import IMAGE_SUFFIXES, decode_image
from shapewright.engine.records import Fit, Image, Points, Sample, Scheme, no_progress
from shapewright.engine.shape.frame import flip, is_reflected
from shapewright.engine.shape.warp import build_warp
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer
from shapewright.workbench.figures.photos import add_lines, photo_figure
from shapewright.workbench.figures.texture import spline_grid
from shapewright.workbench.tasks.exporting import prepare_download
from shapewright.workbench.tasks.fitting import nothing_found
from shapewright.workbench.tasks.held_out import mean_of_present
from shapewright.workbench.tasks.landmark_files import Selection
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import inspect_cutout, inspect_objective, inspect_texture, kit

_OWN_VIEWS = {"template": "Texture", "aam": "Texture", "objective": "Objective"}
_WARP_SIDE = 16


@st.fragment
def stages(image: Image, fits: Sequence[Fit], scheme: Scheme, label: Points | None = None) -> None:
    """The start and one later stage of each fit, with a slider through the stages."""
    last = min(len(fit.stages) for fit in fits) - 1
    names = ["Start", *(f"Stage {number}" for number in range(1, last)), "Converged"]
    picture = st.container()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        name = st.select_slider("Stage", names, names[-1], label_visibility="collapsed")
        shapes = [
            fit.points if name == names[-1] else fit.stages[names.index(name)] for fit in fits
        ]
        if label is not None:
            error = mean_of_present(point_errors(shapes[0], label, scheme))
            st.caption(f"error here {error:.2f}%", width=130)
    layers = [Layer(fit.stages[0], scheme, style.MUTED, "Start", dots=False) for fit in fits]
    layers += [] if label is None else [Layer(label, scheme, style.LABEL, "Label")]
    layers += [Layer(shape, scheme, style.FIT, "Fit") for shape in shapes]
    focus = np.concatenate([*(fit.points for fit in fits), *([] if label is None else [label])])
    figure = photo_figure(image, layers, focus)
    if label is not None:
        add_lines(
            figure, np.stack([shapes[0], label], axis=1), style.ALERT, name="Miss", showlegend=True
        )
    with picture:
        kit.chart(figure)


@st.fragment
def closer_look(
    model: Model, image: Image, fits: Sequence[Fit], name: str, trained_on: bool = False
) -> None:
    """What the model's method can tell about a fit, the fit's warp, and its cut-out."""
    own = _OWN_VIEWS.get(model.summary.method)
    with st.container(horizontal=True, vertical_alignment="center"):
        views = [*filter(None, [own]), "Spline grid", "Cut-out"]
        view = st.segmented_control("Look closer", views, default=own, label_visibility="collapsed")
        fit = fits[0]
        if len(fits) > 1 and view not in (None, "Cut-out"):
            numbers = range(1, len(fits) + 1)
            fit = fits[st.selectbox("Object", numbers, label_visibility="collapsed", width=90) - 1]
        if trained_on and view == "Texture":
            st.caption("Fitted again from the same start by the final model, which has seen it.")
    start, points, seen = fit.stages[0], fit.points, image
    if model.placement.either_hand and is_reflected(points, model.placement.reference):
        # The model fits an object of the other hand on the flipped photo.
        start, points = flip(start, image.shape[1]), flip(points, image.shape[1])
        seen = np.ascontiguousarray(image[:, ::-1])
    with kit.messages():
        if view == "Texture" and isinstance(model.fitter, TextureFitter):
            inspect_texture.iterations(model.fitter, seen, start, model.scheme)
        elif view == "Objective":
            inspect_objective.show(model, seen, points)
        elif view == "Spline grid":
            _spline_grid(model, seen, points)
        elif view == "Cut-out":
            inspect_cutout.show(image, fits, model.scheme, name)


def _spline_grid(model: Model, image: Image, points: Points) -> None:
    reference = model.placement.reference
    # The margin lets landmarks that lie on one line have a warp too.
    warp = build_warp(reference, _WARP_SIDE, margin=0.5)
    picture, figures = st.columns([3, 2], gap="large")
    with picture:
        kit.chart(spline_grid(image, reference, Layer(points, model.scheme, style.FIT)), "grid")
    with figures:
        st.markdown("A square grid on the mean shape, bent onto this fit by a thin-plate spline.")
        st.metric(
            "Bending energy",
            f"{warp.bending_energy(points):.3f}",
            help="0 if the fit is only a moved, turned, stretched or sheared mean shape.",
        )
        st.metric(
            "Folded triangles",
            f"{warp.folded_triangles(points)} of {len(warp.triangles)}",
            help="Turned inside out. A piecewise-affine warp reads a wrong texture there.",
        )


def new_photo(model: Model) -> None:
    photo, controls = st.columns([3, 2], gap="large")
    file = controls.file_uploader("A photo to fit", type=list(IMAGE_SUFFIXES))
    controls.caption("It is not added to the project.")
    if file is None:
        with photo:
            kit.empty_state("Upload a photo to see what this model makes of it.")
        return
    image = decode_image(file.getvalue(), file.name)
    with controls, st.spinner("Fitting"):
        fits = model.fit_all(image)
    if not fits:
        controls.warning(nothing_found(model), icon=":material/warning:")
        with photo:
            kit.chart(photo_figure(image, []))
        return
    with photo:
        stages(image, fits, model.scheme)
    radius = np.median([fit.uncertainty for fit in fits])
    controls.markdown(
        f"Found {counted(len(fits), 'face' if model.scheme.is_face else 'object')}. "
        f"A typical point is within {radius:.1f} pixels of the truth, 9 times out of 10."
    )
    samples = [Sample(None, fit.points, model.scheme, file.name) for fit in fits]
    stem = f"{PurePosixPath(file.name).stem}-model-labelled"
    table = prepare_download(Selection((), samples, ()), stem, "csv", False, no_progress)
    controls.download_button(
        "Download the points as CSV", table.data, table.name, on_click="ignore"
    )
    closer_look(model, image, fits, file.name)
