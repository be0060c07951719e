"""The Train page: start a training, compare the models, and see how the shapes vary."""

import numpy as np
import streamlit as st

from shapewright.db import models
from shapewright.db.images import ImageFilter, count_images
from shapewright.db.labels import count_labels
from shapewright.db.models import ModelRecord
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.training import MIN_IMAGES
from shapewright.workbench.figures import curves, shapes
from shapewright.workbench.tasks import jobs, training
from shapewright.workbench.tasks.shapes import ShapeStatistics, shape_statistics
from shapewright.workbench.tasks.wording import counted, duration, error_unit, moment
from shapewright.workbench.views import kit, train_settings
from shapewright.workbench.views.job_panel import job_panel

_COLUMNS = {
    "Model": 3.0,
    "Trained": 2.4,
    "Method": 1.9,
    "Objects": 1.1,
    "Held-out error": 2.0,
    "Test error": 1.3,
    "": 1.8,
}
_MODELS_A_PAGE = 5
_SLIDERS = 5


def show() -> None:
    project = kit.current_project()
    kit.heading("Train")
    if (learned := training.count_training_images(project)) < MIN_IMAGES:
        kit.needs_labels(training.too_few_labels(learned))
    else:
        _controls(project, learned, count_images(project, ImageFilter("labelled", split="test")))
    job_panel(project, "train", "Training")
    _model_list(project)
    with kit.messages():
        if statistics := shape_statistics(project):
            _shape_model(statistics, count_labels(project))
    if len(curve := models.learning_curve(project)) > 1:
        st.subheader("Learning curve", anchor=False)
        kit.chart(curves.learning_curve(list(curve), list(curve.values()), height=240))


def _controls(project: Project, learned: int, tested: int) -> None:
    running = jobs.running_job(project, "train")
    with st.container(horizontal=True, vertical_alignment="center"):
        button = st.container(width="content")
        with st.popover("Settings", icon=":material/tune:"):
            settings = train_settings.ask(project)
        test = f", and is tested on the {tested:,} of the test split" if tested else ""
        st.caption(f"It learns from {counted(learned, 'labelled image')}{test}.")
    busy = running is not None and not running.arguments.get("automatic")
    if button.button("Train a model", type="primary", icon=":material/play_arrow:", disabled=busy):
        training.start_training(project, **settings)
        st.rerun()


def _model_list(project: Project) -> None:
    if removed := st.session_state.pop("model removed", None):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(f"Removed {kit.text(removed.name)}.")
            st.button("Undo", on_click=models.restore_model, args=(project, removed.id))
    records, stored = models.list_models(project), current_scheme(project)
    if not records or stored is None:
        return
    table = st.container(border=True, gap="xxsmall")
    for column, title in zip(table.columns(list(_COLUMNS.values())), _COLUMNS, strict=True):
        column.caption(title)
    with st.container(horizontal=True):
        unit = kit.text(error_unit(stored.scheme))
        note = f"Errors are mean point distances, in percent of {unit}."
        if stored.scheme.is_face and records[0].summary["held_out_by"] != "person":
            note += " Name the people on the Data page to measure them on strangers."
        st.caption(note, width="stretch")
        kit.page_link("inspect", "Inspect and compare")
        shown = kit.paged(records, _MODELS_A_PAGE, "models")
    with table:
        for record in shown:
            _model_row(project, record)
    kit.problem_list(training.problems_of(project, records[0]), "Left out of the last training")


def _model_row(project: Project, record: ModelRecord) -> None:
    summary = record.summary
    error, test_error = summary["held_out_error"], summary.get("test_error")
    cells = [
        kit.text(record.name) + (" :blue-badge[in use]" if record.current else ""),
        f"{moment(record.created_at)}, in {duration(summary['seconds'])}",
        kit.text(train_settings.describe(summary)),
        f"{summary['n_samples']:,}",
        "–" if error is None else f"**{error:.2f}** by {kit.text(summary['held_out_by'])}",
        "–" if test_error is None else f"**{test_error:.2f}**",
    ]
    *columns, last = st.columns(list(_COLUMNS.values()), vertical_alignment="center")
    for column, cell in zip(columns, cells, strict=True):
        column.markdown(cell)
    with last.container(horizontal=True, horizontal_alignment="right", wrap=False):
        if not record.current:
            st.button(
                "Use",
                key=f"use {record.id}",
                help="Suggest landmarks with this model",
                size="small",
                on_click=models.make_current,
                args=(project, record.id),
            )
        st.button(
            "Remove",
            key=f"remove {record.id}",
            type="tertiary",
            size="small",
            on_click=_remove,
            args=(project, record),
        )


def _remove(project: Project, record: ModelRecord) -> None:
    models.remove_model(project, record.id)
    st.session_state["model removed"] = record


def _shape_model(statistics: ShapeStatistics, total: int) -> None:
    model, count = statistics.model, len(statistics.aligned)
    st.subheader("Shape model", anchor=False)
    cloud, variance, modes = st.columns([3, 3, 5], gap="medium")
    with cloud:
        drawn = f"{count:,} of {total:,}" if count < total else f"{count:,}"
        st.caption(f"{drawn} shapes after Procrustes alignment")
        kit.chart(shapes.procrustes_cloud(statistics.aligned, model, statistics.scheme))
    if not len(model.variances):
        variance.caption("These shapes are all alike, so there are no modes yet.")
        return
    with variance:
        share = model.variances.sum() / model.total_variance
        st.caption(f"{share:.0%} of the variance lies in {counted(len(model.variances), 'mode')}")
        kit.chart(shapes.variance_plot(model))
    with modes:
        st.caption("Move along each mode, in standard deviations")
        _mode_sliders(statistics)


@st.fragment
def _mode_sliders(statistics: ShapeStatistics) -> None:
    model = statistics.model
    picture, sliders = st.columns([3, 2])
    with sliders.container(gap=None):
        deviations = [
            st.slider(f"Mode {number} · {share:.0%}", -3.0, 3.0, 0.0, 0.25, key=f"mode {number}")
            for number, share in enumerate(model.variances[:_SLIDERS] / model.total_variance, 1)
        ]
    with picture:
        kit.chart(shapes.shape_instance(model, statistics.scheme, np.array(deviations)), "modes")
