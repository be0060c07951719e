"""The Data page: projects, imports, the gallery, and who is in each image."""

from functools import partial

import streamlit as st

from shapewright.db.images import ImageFilter, count_by, count_images
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import (
    data_erase,
    data_gallery,
    data_import,
    data_labels,
    data_projects,
    kit,
)

TABS = {
    "Images": data_gallery.show,
    "Add images": data_import.show,
    "People and splits": data_labels.show,
    "Past imports": data_import.show_history,
    "Delete or restore": data_erase.show,
}


def show() -> None:
    project = kit.current_project()
    statuses = count_by(project, "status")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kit.heading("Data", _overview(project, statuses))
        data_projects.show(project)
    if "data tab" not in st.session_state:
        has_images = statuses or count_images(project, ImageFilter(removed=True))
        st.session_state["data tab"] = "Images" if has_images else "Add images"
    if data_import.show_outcome(project):
        st.session_state["data tab"] = "Images"
    kit.open_tab({title: partial(tab, project) for title, tab in TABS.items()}, "data tab")


def _overview(project: Project, statuses: dict[str, int]) -> str:
    if not statuses:
        return "no images yet"
    parts = [counted(sum(statuses.values()), "image"), f"{statuses.get('labelled', 0):,} labelled"]
    if stored := current_scheme(project):
        parts.append(f"scheme {kit.text(stored.scheme.name)}")
    return " · ".join(parts)
