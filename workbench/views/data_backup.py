"""Backing up the project, and restoring a backup as a new one."""

from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from shapewright.db.project import Project
from shapewright.workbench.tasks import backup, projects
from shapewright.workbench.views import kit

_LARGEST_DOWNLOAD_BYTES = 2 * 10**9


def show(project: Project) -> None:
    saving, restoring = st.tabs(["Back up", "Restore"])
    with saving, kit.messages():
        _save(project)
    with restoring, kit.messages():
        _restore()


def _save(project: Project) -> None:
    st.caption("One zip with the images, every version of the landmarks, models and results.")
    with st.form("back up", border=False):
        typed = st.text_input("Save it in the folder", str(projects.home() / "backups"))
        asked = st.form_submit_button("Back up now", type="primary")
    if not asked or not typed.strip():
        return
    path = kit.typed_path(typed) / backup.backup_name(project)
    with kit.progress_bar("Backing up") as progress:
        lost = backup.back_up(project, path, progress)
    size = path.stat().st_size
    st.success(f"Saved {kit.text(path)} ({size / 10**6:,.1f} MB). Keep a copy on another disk.")
    kit.problem_list(lost, "Not in the backup")
    if size <= _LARGEST_DOWNLOAD_BYTES:
        st.download_button(
            "Download it", path.read_bytes, path.name, "application/zip", on_click="ignore"
        )


def _restore() -> None:
    st.caption("A backup becomes a new project, so nothing is replaced.")
    with st.form("restore", border=False):
        upload = st.file_uploader("A backup", type="zip")
        typed = st.text_input("Or its path on this computer")
        name = st.text_input("Name of the new project", placeholder="That of the backup")
        asked = st.form_submit_button("Restore", type="primary")
    if not asked:
        return
    if upload is None and not typed.strip():
        st.info("Choose a backup, or give its path.")
        return
    with TemporaryDirectory() as aside, kit.progress_bar("Restoring") as progress:
        path = Path(aside, Path(upload.name).name) if upload else kit.typed_path(typed)
        folder = projects.new_folder(name.strip() or path.stem)
        if upload:
            path.write_bytes(upload.getbuffer())
        lost = backup.restore(path, folder, progress)
    restored = projects.open_project(folder)
    if not lost:
        kit.switch_project(restored)
    st.warning(
        f"Restored with files missing. Open {kit.text(folder.name)} under **Switch project**."
    )
    kit.problem_list(lost, "Not in the backup")
