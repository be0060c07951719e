"""The Export page: the landmarks in another tool's format, and the model for one's own code."""

import re

import streamlit as st

from shapewright.db.images import count_by
from shapewright.db.models import current_model
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.formats import FORMATS
from shapewright.workbench.tasks.exporting import Content, prepare_download, select_landmarks
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit
from shapewright.workbench.views.model_choice import choose_model

USAGE = """\
from shapewright.engine import load_model, read_image

model = load_model("{file}")
fit = model.fit(read_image("photo.jpg"))
print(fit.ok, fit.points, fit.uncertainty)
"""
_CONTENTS: dict[Content, str] = {
    "labels": "Accepted labels",
    "fits": "Model-labelled fits to the remaining images",
    "both": "Both together",
}
_SUFFIXES: dict[Content, str] = {"labels": "", "fits": "-model-labelled", "both": "-with-fits"}


def show() -> None:
    project = kit.current_project()
    kit.heading("Export")
    landmarks, model = st.columns(2)
    with landmarks, st.card("Landmarks", icon=":material/scatter_plot:"), kit.messages():
        _landmarks(project)
    with model, st.card("Model", icon=":material/deployed_code:"), kit.messages():
        _model(project)


def _landmarks(project: Project) -> None:
    statuses = count_by(project, "status")
    labelled = statuses.get("labelled", 0)
    if not labelled:
        kit.empty_state("There are no accepted labels yet.", "annotate" if statuses else "data")
        return
    content = _choose_content(project, labelled, sum(statuses.values()) - labelled)
    stored = current_scheme(project)
    usual = list(FORMATS).index("pts" if stored and stored.scheme.is_face else "tps")
    format = st.selectbox("Format", list(FORMATS), usual, lambda key: FORMATS[key].title)
    with_images = st.checkbox("Include the images")
    buttons = st.container(horizontal=True)
    if not buttons.button("Prepare the export"):
        return
    with kit.progress_bar("Preparing") as progress:
        selection = select_landmarks(project, content, progress)
        stem = _file_stem(project.folder.name) + _SUFFIXES[content]
        download = prepare_download(selection, stem, format, with_images, progress)
    buttons.download_button(
        f"Download {kit.text(download.name)}",
        download.data,
        download.name,
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
    st.caption(f"It holds {selection}.")
    kit.problem_list(download.problems, "Left out")


def _choose_content(project: Project, labelled: int, remaining: int) -> Content:
    accepted = f"{counted(labelled, 'image')} whose points were imported, or accepted in the editor"
    model = current_model(project)
    if model is None or not remaining:
        st.markdown(f"Accepted labels: {accepted}.")
        return "labels"
    captions = [
        accepted,
        f"{counted(remaining, 'image')}, fitted by {kit.text(model.name)} and checked by nobody",
        "With a list of the images that are model-labelled",
    ]
    return st.radio("What to export", list(_CONTENTS), 0, _CONTENTS.__getitem__, captions=captions)


def _model(project: Project) -> None:
    record = choose_model(project)
    if record is None:
        kit.empty_state("There is no model yet.", "train")
        return
    file, megabytes = f"{_file_stem(record.name)}.npz", record.path.stat().st_size / 1e6
    st.download_button(
        f"Download the model ({megabytes:.1f} MB)",
        record.path.read_bytes,
        file,
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
    st.caption("Use it from Python")
    st.code(USAGE.format(file=file), "python")
    st.caption("Or on a whole folder")
    st.code(f"shapewright fit {file} photos/ -o landmarks.csv", "bash")


def _file_stem(name: str) -> str:
    """Only letters, digits and dashes, so that the name is safe in code and in a shell."""
    return re.sub(r"[\W_]+", "-", name).strip("-").lower()[:60] or "shapewright"
