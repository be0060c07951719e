"""The menus that create, open, switch and back up projects."""

import streamlit as st

from shapewright.db.project import Project
from shapewright.workbench.tasks import projects
from shapewright.workbench.views import data_backup, kit

_MOST_LISTED = 12


def show(current: Project) -> None:
    # The keys hold the project's, so that each menu is closed again in the next project.
    key = projects.key_of(current)
    with st.popover("Switch project", icon=":material/folder:", key=f"to {key}"), kit.messages():
        _switch(current)
    with st.popover("New project", icon=":material/add:", key=f"new {key}"), kit.messages():
        _create()
    with st.popover("Backup", icon=":material/archive:", key=f"backup {key}"):
        data_backup.show(current)


def _switch(current: Project) -> None:
    st.caption(f"This project is the folder {kit.text(current.folder)}")
    others = [folder for folder in projects.known_folders() if folder != current.folder]
    for folder in others[:_MOST_LISTED]:
        label, place = kit.text(folder.name), kit.text(folder)
        if st.button(label, key=f"open {folder}", help=place, width="stretch"):
            kit.switch_project(projects.open_project(folder))
    has_sample = any(folder.name == projects.SAMPLE_NAME for folder in (current.folder, *others))
    if not has_sample and st.button(projects.SAMPLE_NAME, width="stretch"):
        kit.open_sample()
    with st.form("open project", border=False):
        typed = st.text_input("Another project's folder")
        opened = st.form_submit_button("Open")
    if opened and typed.strip():
        kit.switch_project(projects.open_project(kit.typed_path(typed)))


def _create() -> None:
    with st.form("new project", border=False):
        name = st.text_input("Name", placeholder="Fly wings")
        parent = st.text_input("Keep it in the folder", str(projects.home() / "projects"))
        created = st.form_submit_button("Create", type="primary")
    if created:
        folder = kit.typed_path(parent) if parent.strip() else None
        kit.switch_project(projects.create_project(name, folder))
