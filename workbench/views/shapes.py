"""The Shapes page: how the labelled objects differ in shape and size, as plots and tables."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from shapewright.db.labels import count_labels
from shapewright.db.project import Project
from shapewright.engine.morphometrics import FEWEST_OBJECTS, Morphometrics
from shapewright.workbench.figures.morphometrics import component_name, deformations, score_plot
from shapewright.workbench.tasks.morphometrics import Study, study_of
from shapewright.workbench.tasks.shapes import FIRST_LABELS, MANY_LABELS
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit

_MOST_COMPONENTS = 30
_MAGNIFICATIONS = (1, 2, 3, 5, 10, 20)
_VISIBLE_CHANGE = 0.1
"""The least Procrustes distance that is plain to see in a small grid."""
_ABSENT = {True: "Estimate them", False: "Leave the object out"}


def show() -> None:
    project = kit.current_project()
    kit.heading("Shapes", "Procrustes analysis of the accepted labels")
    if (count := count_labels(project)) < FEWEST_OBJECTS:
        message = f"Comparing shapes needs at least {FEWEST_OBJECTS} labelled objects."
        kit.needs_labels(message)
        return
    limit = count
    if count > MANY_LABELS and not st.toggle(f"Plot all {count:,} objects. The tables hold all."):
        limit = FIRST_LABELS
    plots, tables = st.container(), st.container(horizontal=True, vertical_alignment="center")
    below = st.container()
    with st.expander("Absent points"):
        estimate = st.radio(
            "Where an object lacks some points", list(_ABSENT), 0, _ABSENT.__getitem__
        )
    with plots, kit.messages():
        study = study_of(project, estimate, limit)
        _plots(study)
        with tables:
            _downloads(project, estimate)
        with below:
            kit.problem_list(study.shapes.problems, "Left out")


def _plots(study: Study) -> None:
    shapes, groupings = study.shapes, study.groupings()
    components = range(min(len(shapes.variances), _MOST_COMPONENTS))
    name = partial(component_name, shapes)
    left, right = st.columns([3, 2])
    with left:
        with st.container(horizontal=True):
            across = st.selectbox("Across", components, 0, name)
            up = st.selectbox("Up", components, min(1, components[-1]), name)
            kind = st.selectbox(
                "Color by",
                list(groupings),
                placeholder="No labels",
                disabled=not groupings,
                help="Give images a person, session or split on the Data page, or import a "
                "folder for each group.",
            )
        kit.chart(score_plot(shapes, across, up, groupings.get(kind or "")))
    with right:
        _grids(shapes, across, up)
    counts = f"{counted(len(shapes.samples), 'object')} of {counted(len(shapes.used), 'point')}."
    st.caption(kit.text(" ".join([counts, *study.notes()])))


def _grids(shapes: Morphometrics, across: int, up: int) -> None:
    needed = _VISIBLE_CHANGE / np.abs(shapes.scores[:, 0]).max()
    usual = max(each for each in _MAGNIFICATIONS if each <= max(needed, 1))
    factor = st.select_slider(
        "Magnify the change from the mean", _MAGNIFICATIONS, usual, "×{}".format
    )
    ends = [
        (f"{end} PC{index + 1}", pick(shapes.scores[:, index]), shapes.components[index])
        for index in dict.fromkeys((across, up))
        for end, pick in (("Lowest", min), ("Highest", max))
    ]
    figures = deformations(shapes, [factor * score * component for _, score, component in ends])
    cells = [*st.columns(2), *st.columns(2)]
    for cell, (title, score, _), figure in zip(cells, ends, figures, strict=False):
        with cell.container(gap=None):
            kit.chart(figure, key=title)
            st.caption(f"{title}: {score:+.3f}", text_alignment="center")


def _downloads(project: Project, estimate: bool) -> None:
    def of_all(table: Callable[[Study], bytes]) -> bytes:
        return table(study_of(project, estimate))

    for title, table in {
        "Procrustes coordinates": Study.coordinates_csv,
        "Centroid sizes": Study.sizes_csv,
        "PC scores": Study.scores_csv,
        "Components": Study.components_csv,
    }.items():
        file, data = f"{title.lower().replace(' ', '-')}.csv", partial(of_all, table)
        st.download_button(title, data, file, on_click="ignore", icon=":material/download:")
