"""The Export page: the landmarks in another tool's format, and the model for one's own code."""

import re
from collections.abc import Callable

import streamlit as st

from shapewright.db.images import count_by
from shapewright.db.models import ModelRecord, current_model
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.formats import FORMATS
from shapewright.engine.formats.shape_json import shape_model_json
from shapewright.workbench.tasks.export_model import checked_onnx, some_photos
from shapewright.workbench.tasks.exporting import Content, prepare_download, select_landmarks
from shapewright.workbench.tasks.training import open_model
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit
from shapewright.workbench.views.model_choice import choose_model

USAGE = """\
from shapewright.engine import load_model, read_image

model = load_model("{file}")
fit = model.fit(read_image("photo.jpg"))
print(fit.ok, fit.points, fit.uncertainty)
"""
ONNX_USAGE = """\
import numpy as np, onnxruntime
from PIL import Image, ImageOps

session = onnxruntime.InferenceSession("{file}")
photo = ImageOps.exif_transpose(Image.open("photo.jpg"))
image = np.asarray(photo.convert("RGB"))
box = np.float32([80, 90, 160, 160])  # left, top, width, height
inputs = {{"image": image, "box": box}}
points, uncertainty, score = session.run(None, inputs)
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
        kit.needs_labels("There are no accepted labels yet.")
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
    with buttons:
        _download(f"Download {kit.text(download.name)}", download.data, download.name)
    st.caption(f"It holds {selection}.")
    kit.problem_list(download.problems, "Left out")


def _choose_content(project: Project, labelled: int, remaining: int) -> Content:
    accepted = f"{counted(labelled, 'image')} whose points were imported, or accepted by you"
    model = current_model(project)
    if model is None or not remaining:
        st.markdown(f"Accepted labels: {accepted}.")
        return "labels"
    captions = [
        accepted,
        f"{counted(remaining, 'image')}, fitted by {kit.text(model.name)} and checked by nobody. "
        "The Review page shows them.",
        "With a list of the images that are model-labelled",
    ]
    return st.radio("What to export", list(_CONTENTS), 0, _CONTENTS.__getitem__, captions=captions)


def _model(project: Project) -> None:
    record = choose_model(project)
    if record is None:
        kit.empty_state("There is no model yet.", "train")
        return
    kinds = {"Model file": _model_file, "ONNX": _onnx, "Shape model": _shape_model}
    kind = st.segmented_control(
        "Export as", list(kinds), default="Model file", required=True, label_visibility="collapsed"
    )
    kinds[kind](project, record)


def _model_file(_: Project, record: ModelRecord) -> None:
    file, megabytes = f"{_file_stem(record.name)}.npz", record.path.stat().st_size / 1e6
    _download(f"Download the model ({megabytes:.1f} MB)", record.path.read_bytes, file)
    st.caption("Use it from Python")
    st.code(USAGE.format(file=file), "python")
    st.caption("Or on a whole folder")
    st.code(f"shapewright fit {file} photos/ -o landmarks.csv", "bash")


def _onnx(project: Project, record: ModelRecord) -> None:
    file = f"{_file_stem(record.name)}.onnx"
    if record.summary["method"] != "cascade":
        kit.empty_state("Only a cascade can be written as ONNX. Choose or train one.", "train")
        return
    if st.session_state.get("onnx of") != record.path:
        with st.spinner("Building the graph, and checking it against the model"):
            model = open_model(record)
            st.session_state["onnx"] = checked_onnx(model, some_photos(project, model))
        st.session_state["onnx of"] = record.path
    graph, checked = st.session_state["onnx"]
    _download(f"Download the ONNX graph ({len(graph) / 1e6:.1f} MB)", graph, file)
    st.caption(f"{checked} It needs a box around the object, and nothing of Shapewright.")
    st.code(ONNX_USAGE.format(file=file), "python")


def _shape_model(_: Project, record: ModelRecord) -> None:
    model = open_model(record)
    data = shape_model_json(model.shape_model, model.scheme)
    _download("Download the shape model", data, f"{_file_stem(record.name)}-shape.json")
    modes = counted(len(model.shape_model.modes), "mode")
    st.caption(f"Plain JSON with the scheme, the mean shape and {modes}. A shape is")
    st.code("mean + sum(b[k] * sqrt(variances[k]) * modes[k])", "python")
    st.caption("where `b` is in standard deviations, and plausible from −3 to 3.")


def _download(label: str, data: bytes | Callable[[], bytes], file: str) -> None:
    st.download_button(
        label, data, file, on_click="ignore", type="primary", icon=":material/download:"
    )


def _file_stem(name: str) -> str:
    """Only letters, digits and dashes, so that the name is safe in code and in a shell."""
    return re.sub(r"[\W_]+", "-", name).strip("-").lower()[:60] or "shapewright"
