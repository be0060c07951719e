"""Scheme: what each landmark is, as given or inferred, and changes to it."""

from dataclasses import replace
from datetime import datetime

import pandas as pd
import streamlit as st

from shapewright.db.images import count_images
from shapewright.db.labels import has_landmarks
from shapewright.db.project import Project
from shapewright.db.schemes import StoredScheme, current_scheme, save_scheme, scheme_history
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Scheme
from shapewright.workbench.figures.shapes import scheme_figure
from shapewright.workbench.tasks import scheme as schemes
from shapewright.workbench.tasks.scheme import Plan
from shapewright.workbench.tasks.scheme_study import (
    Study,
    as_inferred,
    proposed_pairs,
    study_scheme,
)
from shapewright.workbench.tasks.scheme_text import read_contours, write_contours
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit
from shapewright.workbench.views.scheme_choice import choose_scheme

_MOST_VERSIONS = 30


def show() -> None:
    project = kit.current_project()
    kit.heading("Scheme", "What each landmark is, and how the landmarks relate")
    if (stored := current_scheme(project)) is None:
        if count_images(project):
            choose_scheme(project)
        else:
            kit.empty_state("A scheme starts from photos or landmarks.", "data", "Add photos")
        return
    if st.session_state.pop("scheme saved", False):
        st.toast("The scheme is saved.", icon=":material/check:")
    study = study_scheme(project, stored)
    shown = as_inferred(stored, study)
    picture, form = st.columns([2, 3], gap="medium")
    with picture:
        _picture(shown.scheme, study)
        _more_points(project, stored, study)
        _earlier_versions(project)
    with form:
        _form(project, shown, study)
    if not has_landmarks(project):
        with st.expander("Start over with a built-in scheme"):
            choose_scheme(project, own=False)


def _picture(scheme: Scheme, study: Study) -> None:
    if study.mean_shape is None:
        kit.empty_state("The mean shape appears here once an image is labelled.", "annotate")
        return
    kit.chart(scheme_figure(study.mean_shape, scheme))
    faces = "are faces" if study.inferred.is_face else "are not faces"
    symmetry = "symmetric" if study.inferred.mirror else "not symmetric"
    st.caption(
        f"The mean of the last {counted(len(study.labels), 'label')}. "
        f"By the face detector these {faces}, and the shape is {symmetry}."
    )


def _more_points(project: Project, stored: StoredScheme, study: Study) -> None:
    with st.container(horizontal=True):
        if st.button("Add points on a photo", icon=":material/add_circle:"):
            image = {"image": study.labels[0].image_id} if study.labels else {}
            kit.go_to("annotate", tool="add", **image)
        if lacking := schemes.images_lacking_points(project, stored):
            label = f"Place new points on {counted(len(lacking), 'labelled image')}"
            if st.button(label, icon=":material/edit:"):
                schemes.queue_images(project, lacking)
                kit.open_in_editor(lacking[0])


def _earlier_versions(project: Project) -> None:
    if not (earlier := scheme_history(project, _MOST_VERSIONS)[1:]):
        return

    def describe(version: StoredScheme) -> str:
        when = datetime.fromtimestamp(version.created_at)
        points = counted(version.scheme.n_points, "point")
        return f"{when:%Y-%m-%d %H:%M:%S} · {version.scheme.name} · {points}"

    with st.expander("Earlier versions"):
        version = st.selectbox("Version", earlier, format_func=describe)
        if st.button("Restore", help="Points that were removed come back with their labels."):
            save_scheme(project, version.scheme, version.point_ids)
            _saved()


def _form(project: Project, stored: StoredScheme, study: Study) -> None:
    plan, ids = Plan.of(stored), stored.point_ids
    with st.form(f"scheme {stored.id}", enter_to_submit=False):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Name", plan.name, max_chars=80)
            faces = st.toggle(
                "Faces", bool(plan.is_face), help="Start fits from the face detector."
            )
            symmetric = st.toggle(
                "Symmetric", bool(plan.mirror), help="Train on mirrored photos too, by the pairs."
            )
        points, relations = st.columns([3, 2])
        table = points.data_editor(
            _point_table(plan, proposed_pairs(project, stored, study)),
            height=360,
            placeholder="–",
            column_config={
                "Mirror": st.column_config.NumberColumn(
                    help="The number of its partner. Empty: on the midline.",
                    min_value=1,
                    max_value=len(ids),
                    step=1,
                ),
                "Remove": st.column_config.CheckboxColumn(help="Its labels stay in the history."),
            },
        )
        with relations:
            contours, pair = _relations(stored, plan)
        if st.form_submit_button("Save", type="primary"):
            with kit.messages():
                chains = read_contours(contours, len(ids))
                changed = replace(
                    _read_table(table, plan, symmetric),
                    name=name,
                    contours=[[ids[index] for index in chain] for chain in chains],
                    reference_pair=pair,
                    # With no labels to go by, "not faces" is only the toggle's resting state.
                    is_face=None if plan.is_face is None and not (faces or symmetric) else faces,
                )
                schemes.save_plan(project, changed)
                _saved()


def _relations(stored: StoredScheme, plan: Plan) -> tuple[str, list[int]]:
    contours = st.text_area(
        "Contours, one a line",
        write_contours(stored.scheme.contours),
        height=200,
        placeholder="1-5\n6-10, 6",
        help="Point numbers and ranges. Repeat the first number to close a contour.",
    )
    pair = st.multiselect(
        "Reference pair",
        stored.point_ids,
        plan.reference_pair,
        format_func=plan.names.__getitem__,
        max_selections=2,
        wrap=True,
        placeholder="The shape's diagonal",
        help="Errors are given in percent of the distance between these two points.",
    )
    return contours, pair


def _point_table(plan: Plan, pairs: dict[int, int]) -> pd.DataFrame:
    numbers = {point: number for number, point in enumerate(plan.names, 1)}
    partners = [None if pairs.get(p, p) == p else numbers.get(pairs[p]) for p in plan.names]
    columns = {"Name": plan.names.values(), "Mirror": pd.array(partners, "Int64"), "Remove": False}
    return pd.DataFrame(columns, index=list(numbers.values()))


def _read_table(table: pd.DataFrame, plan: Plan, symmetric: bool) -> Plan:
    ids = list(plan.names)
    rows = dict(zip(ids, table.fillna({"Name": "", "Mirror": 0}).itertuples(), strict=True))
    names = {point: row.Name for point, row in rows.items()}
    kept = {point: name for point, name in names.items() if not rows[point].Remove}
    if not symmetric:
        return replace(plan, names=kept, mirror=None)
    partners = {point: ids[int(row.Mirror) - 1] for point, row in rows.items() if row.Mirror}
    mirror = schemes.pair_up(names, partners)
    if single := next((point for point in kept if mirror[point] not in kept), None):
        raise ShapewrightError(
            f"{names[single]} would lose its mirror partner {names[mirror[single]]}. "
            "Remove both, or turn off Symmetric."
        )
    return replace(plan, names=kept, mirror=mirror)


def _saved() -> None:
    st.session_state["scheme saved"] = True
    st.rerun()
