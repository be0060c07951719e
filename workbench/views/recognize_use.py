"""Using a result: identifying a new photo, and exporting the recognizer or the features."""

import streamlit as st

from shapewright.db.project import Project
from shapewright.db.runs import Run
from shapewright.engine.images import IMAGE_SUFFIXES, decode_image, encode_image
from shapewright.engine.recognition.recognizer import STRANGERS_NAMED, Identification, Recognizer
from shapewright.engine.records import Image
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer, around, tile
from shapewright.workbench.tasks import jobs, recognition_export
from shapewright.workbench.tasks.fitting import nothing_found
from shapewright.workbench.views import kit
from shapewright.workbench.views.job_panel import job_panel

_CANDIDATES = 3


def identify(project: Project, run: Run, row: int) -> None:
    built = _recognizer(project, run, row)
    if built is None or built.path is None:
        return
    recognizer = recognition_export.open_recognizer(built.path)
    controls, answers = st.columns([2, 3], gap="large")
    file = controls.file_uploader("A photo to identify", type=list(IMAGE_SUFFIXES))
    controls.caption(
        f"The answer is “unknown” up to a score of {recognizer.threshold:.2f}. That turned away "
        f"{1 - STRANGERS_NAMED:.0%} or more of the photos of people left out as strangers, and "
        f"would have named {built.result['named']:.0%} of this run's test photos rightly."
    )
    if file is None:
        with answers:
            kit.empty_state("Upload a photo to see who is in it. It is not added to the project.")
        return
    image = decode_image(file.getvalue(), file.name)
    with answers, st.spinner("Identifying"):
        found = recognizer.identify_all(image)
        if not found:
            st.warning(nothing_found(recognizer.model), icon=":material/warning:")
        for answer in found:
            _answer(recognizer, image, answer)


def _answer(recognizer: Recognizer, image: Image, answer: Identification) -> None:
    layer = Layer(answer.fit.points, recognizer.model.scheme, style.FIT)
    picture = tile(image, [layer], region=around(layer.points, margin=0.3), size=(240, 240))
    with st.container(horizontal=True, border=True):
        st.image(encode_image(picture, ".jpg"), alt="The fitted face")
        with st.container():
            st.subheader(kit.text(answer.person or "Unknown"), anchor=False)
            for person, score in answer.candidates[:_CANDIDATES]:
                st.progress(min(max(score, 0.0), 1.0), f"{kit.text(person)} · score {score:.2f}")


def export(project: Project, run: Run, row: int) -> None:
    recognizer, features = st.columns(2, gap="large")
    with recognizer:
        st.markdown("**Recognizer**")
        if (built := _recognizer(project, run, row)) and built.path:
            st.download_button(
                f"Download the recognizer ({built.path.stat().st_size / 1e6:.1f} MB)",
                built.path.read_bytes,
                "recognizer.npz",
                on_click="ignore",
                type="primary",
                icon=":material/download:",
            )
            st.caption(
                "It holds a landmark model, the people's names, and what tells their faces apart. "
                "The Export page has the project's own landmark model, also as ONNX."
            )
            st.code(recognition_export.USAGE, "python")
    with features:
        st.markdown("**Features**")
        _features(project, run, row)


def _recognizer(project: Project, run: Run, row: int) -> Run | None:
    """The stored recognizer of this result; until there is one, the way to build it."""
    if built := recognition_export.stored_recognizer(project, run, row):
        return built
    job = jobs.latest_job(project, "recognizer")
    busy = jobs.running_job(project, "recognizer") is not None
    st.caption("A recognizer learns this pipeline from all the run's photos.")
    if st.button("Build the recognizer", type="primary", disabled=busy):
        jobs.start_job(project, "recognizer", run_id=run.id, row=row)
        st.rerun()
    if job and (busy or job.arguments == {"run_id": run.id, "row": row}):
        job_panel(project, "recognizer", "Building the recognizer")
    return None


def _features(project: Project, run: Run, row: int) -> None:
    captions = [
        "As in the paper. The eigenfaces come from all photos, so folds made later share them.",
        "What the classifier was given.",
    ]
    kinds = ["Eigenface weights", "All features"]
    eigenfaces = st.radio("Columns", kinds, captions=captions) == kinds[0]
    suffix = st.radio("Format", ["arff", "csv"], format_func=str.upper, horizontal=True)
    buttons = st.container(horizontal=True)
    if not buttons.button("Prepare the features"):
        return
    with kit.progress_bar("Preparing") as progress:
        table = recognition_export.features_of_run(
            project, run, row, suffix == "arff", eigenfaces, progress
        )
    name = f"features.{suffix}"
    buttons.download_button(
        f"Download {name}",
        table,
        name,
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
