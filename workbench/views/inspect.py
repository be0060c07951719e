"""The Inspect page: how well a model fits what it has not seen, and where it goes wrong."""

from functools import partial

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from shapewright.db.images import ImageRecord, get_image
from shapewright.db.models import ModelRecord
from shapewright.db.project import Project
from shapewright.engine.diagnosis import diagnose
from shapewright.engine.fitting.appearance.fitter import TextureFitter
from shapewright.engine.fitting.model import Model
from shapewright.engine.images import read_image
from shapewright.workbench.figures import curves, style
from shapewright.workbench.figures.overlays import Layer
from shapewright.workbench.figures.tiles import image_tile
from shapewright.workbench.tasks.held_out import (
    HeldOut,
    edited_since,
    held_out_of,
    mean_of_present,
    present_rows,
)
from shapewright.workbench.tasks.review import slip_in
from shapewright.workbench.tasks.training import open_model
from shapewright.workbench.tasks.wording import error_unit
from shapewright.workbench.views import (
    inspect_fit,
    inspect_improvement,
    inspect_texture,
    kit,
    review_labels,
)
from shapewright.workbench.views.model_choice import choose_model

_WORST_A_PAGE = 6


def show() -> None:
    project = kit.current_project()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kit.heading("Inspect")
        record = choose_model(project)
    if record is None:
        kit.empty_state("There is no model to inspect yet.", "train")
        return
    model = open_model(record)
    views = {
        "Labelled images": partial(_held_out_fits, project, record, model),
        "Against another model": partial(inspect_improvement.show, project, record),
        "A new photo": partial(inspect_fit.new_photo, model),
    }
    if isinstance(model.fitter, TextureFitter):
        views["Texture model"] = partial(inspect_texture.modes, model.fitter)
    kit.open_tab(views, "inspect tab")


def _held_out_fits(project: Project, record: ModelRecord, model: Model) -> None:
    results = held_out_of(project, record)
    if results is None:
        kit.empty_state("No held-out fits are stored with this model. Train it again.", "train")
        return
    photo, plots = st.columns([3, 2], gap="large")
    closer = st.container()
    with plots:
        _statistics(results, model)
    ranked = present_rows(project, results)
    if not len(ranked):
        photo.info("The images that this model was measured on have all been removed.")
        return
    key = f"inspected {record.id}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Worst fits first", anchor=False, width="content")
        st.caption(kit.legend({"label": style.LABEL, "fit": style.FIT}), width="stretch")
        start = kit.page_start(len(ranked), _WORST_A_PAGE, f"worst {record.id}")
    grid = kit.tile_grid(_WORST_A_PAGE, min_column_width=170)
    for row in ranked[start : start + _WORST_A_PAGE].tolist():
        with grid.container(gap=None):
            _card(project, results, row, model, key)
    with photo, kit.messages():
        _one_fit(project, results, st.session_state.get(key, ranked[0]), model, closer)


def _statistics(results: HeldOut, model: Model) -> None:
    parts = {"Held out": ~results.in_test, "Test split": results.in_test}
    errors = {name: results.object_errors[rows] for name, rows in parts.items() if rows.any()}
    unit = f"Mean point distance in percent of {kit.text(error_unit(model.scheme))}"
    helps = {
        "Held out": f"{unit}, each from a fit made without that {model.summary.held_out_by}.",
        "Test split": f"{unit}, on the images that are set aside for testing.",
    }
    with st.container(horizontal=True):
        for name, values in errors.items():
            st.metric(name, f"{mean_of_present(values):.2f}%", help=helps[name])
        st.metric("Failed fits", f"{(~results.ok).sum():,} of {len(results.ok):,}")
    curve, points = st.tabs(["Cumulative error", "Error by point"])
    with curve:
        kit.chart(curves.cumulative_error(errors, results.start_errors))
    with points:
        mean = model.shape_model.mean
        kit.chart(curves.error_by_point(results.mean_by_point, mean, model.scheme))


def _one_fit(
    project: Project, results: HeldOut, row: int, model: Model, closer: DeltaGenerator
) -> None:
    image = _image_of(project, results, row)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{kit.text(image.name)}** · {_verdict(project, results, row)}", width="stretch"
        )
        if st.button("Open in the editor", icon=":material/edit:", size="small"):
            kit.open_in_editor(image.id)
    _why(project, results, row, model)
    photo, fits, label = read_image(image.path), [results.fit(row)], results.labels[row]
    inspect_fit.stages(photo, fits, model.scheme, label.astype(float))
    with closer:
        inspect_fit.closer_look(model, photo, fits, image.name, trained_on=not results.in_test[row])


def _why(project: Project, results: HeldOut, row: int, model: Model) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if edited_since(project, results, row):
            st.caption("This shows the label that the model learned from.", width="stretch")
            kit.page_link("train", "Train again")
        elif slip := slip_in(project, int(results.object_ids[row])):
            reason = kit.text(slip.suspect.reason)
            words, button = st.columns([5, 1], vertical_alignment="center")
            words.markdown(f":orange-badge[The label may be wrong] :small[{reason}]")
            with button:
                review_labels.order_button(project, slip)
        elif causes := diagnose(model, results.fit(row), results.labels[row].astype(float)):
            st.caption(kit.text(" ".join(causes)))


def _card(project: Project, results: HeldOut, row: int, model: Model, key: str) -> None:
    image = _image_of(project, results, row)
    layers = [
        Layer(results.labels[row].astype(float), model.scheme),
        Layer(results.fit(row).points, model.scheme, style.FIT),
    ]
    st.image(image_tile(project, image, layers, zoom=True), width="stretch", alt=image.name)
    with st.container(horizontal=True, horizontal_alignment="distribute", gap=None, wrap=False):
        st.button(
            kit.text(image.name),
            key=f"show {row}",
            type="tertiary",
            icon=":material/zoom_in:",
            help="Show its stages above",
            on_click=st.session_state.update,
            args=({key: row},),
            wrap=False,
            size="small",
        )
        kit.editor_button(image.id, f"edit {row}")
    st.caption(_verdict(project, results, row))


def _verdict(project: Project, results: HeldOut, row: int) -> str:
    error = results.object_errors[row]
    notes = [
        f"error {error:.2f}%" if np.isfinite(error) else "error undefined",
        "" if results.ok[row] else "fit failed",
        "test split" if results.in_test[row] else "",
        "label edited since" if edited_since(project, results, row) else "",
    ]
    return " · ".join(filter(None, notes))


def _image_of(project: Project, results: HeldOut, row: int) -> ImageRecord:
    image = get_image(project, int(results.image_ids[row]))
    assert image is not None
    return image
