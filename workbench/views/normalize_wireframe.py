"""Choosing the wireframe, and editing where the landmarks lie on it."""

import numpy as np
import pandas as pd
import streamlit as st

from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.formats.wfm import MAX_BYTES, parse_wfm
from shapewright.engine.records import Scheme
from shapewright.engine.shape.wireframe_correspondence import known_correspondence
from shapewright.engine.shape.wireframe_fit import Correspondence, Rig
from shapewright.workbench.figures import normalization as figures
from shapewright.workbench.tasks import normalization, normalization_rig
from shapewright.workbench.views import kit

_HEIGHT = 420
_REACH_MM = 200


def show(project: Project) -> None:
    stored = current_scheme(project)
    if stored is not None and not stored.scheme.is_face:
        return
    fold = st.expander("Wireframe and correspondences", key="wireframe fold", on_change="rerun")
    if not fold.open:
        return
    picture, table, choice = fold.columns([4, 5, 3], gap="medium")
    with choice, kit.messages():
        _choose_wireframe(project)
    if stored is None:
        picture.caption("Once photos have landmarks, their places on the wireframe show here.")
        return
    with table, kit.messages():
        if rig := normalization.rig_of(project, stored.scheme):
            with picture:
                kit.chart(figures.correspondence(rig, stored.scheme, _HEIGHT))
            _edit_places(project, rig, stored.scheme)


def _choose_wireframe(project: Project) -> None:
    if normalization_rig.has_own_wireframe(project):
        st.button(
            "Use the built-in head", on_click=normalization_rig.use_wireframe, args=(project, None)
        )
    file = st.file_uploader(
        "Your own wireframe, such as Candide-3", type="wfm", max_upload_size=MAX_BYTES // 10**6
    )
    st.caption("The Recognize page uses this wireframe too.")
    if file is not None and st.session_state.get("wireframe used") != file.file_id:
        normalization_rig.use_wireframe(project, file.getvalue(), file.name)
        st.session_state["wireframe used"] = file.file_id
        st.rerun()
    for note in parse_wfm(file.getvalue(), file.name).notes if file else []:
        st.warning(kit.text(note), icon=":material/warning:")


def _edit_places(project: Project, rig: Rig, scheme: Scheme) -> None:
    edits, (x, y) = normalization_rig.stored_edits(project), rig.correspondence.places.T
    known = known_correspondence(scheme, rig.wireframe) is not None
    origin = "Edited" if edits else "Built in" if known else "Proposed from your labels"
    st.caption(f"{origin}. Millimeters from between the eyes, y down. Empty leaves a point out.")
    shown = pd.DataFrame(
        {"Point": scheme.point_names, "x": x, "y": y, "Slides": rig.correspondence.slides}
    )
    place = st.column_config.NumberColumn(format="%.1f", min_value=-_REACH_MM, max_value=_REACH_MM)
    edited = st.data_editor(
        shown,
        height=_HEIGHT - 100,
        hide_index=True,
        disabled=["Point"],
        column_config={"x": place, "y": place},
        key=f"places {hash((rig.correspondence.places.tobytes(), *shown['Slides']))}",
    )
    changed = Correspondence(edited[["x", "y"]].to_numpy(float), edited["Slides"].to_numpy(bool))
    same = np.array_equal(changed.places, rig.correspondence.places, equal_nan=True)
    with st.container(horizontal=True):
        unchanged = same and bool((changed.slides == rig.correspondence.slides).all())
        save = st.button("Save the places", type="primary", disabled=unchanged)
        st.button(
            "Reset", disabled=not edits, on_click=normalization_rig.reset_places, args=(project,)
        )
    if save:
        normalization_rig.save_places(project, Rig(rig.wireframe, changed), scheme)
        st.rerun()
