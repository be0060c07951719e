"""One result of a recognition run: its curves, people, mistakes, eigenfaces and tree."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from shapewright.db.images import get_image
from shapewright.db.project import Project
from shapewright.db.runs import Run, inputs_of
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.images import encode_image, read_image
from shapewright.engine.recognition.experiment import Outcome
from shapewright.engine.recognition.measures import NO_ANSWER
from shapewright.engine.recognition.overview import Overview
from shapewright.workbench.figures import recognition as figures
from shapewright.workbench.figures.overlays import around, tile
from shapewright.workbench.tasks.recognition import Report, report_of
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit, recognize_use, results

_MISTAKES_A_PAGE = 8
_EIGENFACES_SHOWN = 11
_FACE_TILE = (200, 200)
_DEVIATIONS_SHOWN = 2.8


@dataclass(frozen=True)
class Result:
    """One pipeline of one run."""

    run: Run
    index: int

    @property
    def row(self) -> Mapping[str, Any]:
        return self.run.result["rows"][self.index]

    @property
    def report(self) -> Report:
        return report_of(self.run)

    @property
    def outcome(self) -> Outcome:
        return self.report.experiment.outcomes[self.index]

    @property
    def overview(self) -> Overview:
        wanted = self.row["normalization"]
        return next(each for each in self.report.overviews if each.normalization == wanted)


def show(project: Project, compared: Mapping[str, Result], result: Result) -> None:
    views = {
        "Curves": lambda: _curves(compared),
        "By person": lambda: _people(result),
        "Mistakes": lambda: _mistakes(project, result),
        "Eigenfaces": lambda: _eigenfaces(result.overview),
        "Tree": lambda: _tree(result.overview),
        "Identify": lambda: recognize_use.identify(project, result.run, result.index),
        "Export": lambda: recognize_use.export(project, result.run, result.index),
    }
    kit.open_tab(views, "recognize tab")


def _curves(compared: Mapping[str, Result]) -> None:
    measures = {name: result.outcome.measures for name, result in compared.items()}
    ranks, roc = st.columns(2, gap="large")
    with ranks:
        title = "Identification: how often the person is among the first answers"
        results.figure(figures.rank_curves(measures), title, "identification")
    with roc:
        title = "Verification: each test photo claims to be each person"
        results.figure(figures.roc_curves(measures), title, "verification")


def _people(result: Result) -> None:
    measures, people = result.outcome.measures, result.report.experiment.people
    rates, matrix = st.columns([3, 2], gap="large")
    with rates:
        plot = figures.rates_by_person(measures, people)
        results.figure(plot, "How often each person is named, rightly and wrongly", "by-person")
    with matrix:
        results.figure(
            figures.confusion_matrix(measures, people), "Who is taken for whom", "confusion"
        )
    if len(people) > figures.MOST_PEOPLE:
        st.caption(f"Shown are the {figures.MOST_PEOPLE} people who are in the most mistakes.")


def _mistakes(project: Project, result: Result) -> None:
    report, measures = result.report, result.outcome.measures
    people, wrong = report.experiment.people, np.flatnonzero(~measures.right).tolist()
    if not wrong:
        kit.empty_state("This pipeline made no mistakes.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            f"{counted(len(wrong), 'mistake')}, each beside the most similar training photo of "
            "the person it was taken for",
            width="stretch",
        )
        shown = kit.paged(wrong, _MISTAKES_A_PAGE, f"mistakes {result.run.id} {result.index}")
    image_ids = [image_id for image_id, _ in inputs_of(project, result.run.id)]
    grid = st.grid(4, min_column_width=260)
    for row in shown:
        left, right = grid.container(border=True).columns(2, gap="xsmall")
        photo, lookalike = report.experiment.tested[row], result.outcome.lookalikes[row]
        with left:
            truth = f"Is **{kit.text(people[measures.truth[row]])}**"
            _face(project, report, photo, image_ids[photo], truth)
        with right:
            if measures.answer[row] == NO_ANSWER:
                st.caption("No face was fitted, which counts as a miss.")
                kit.editor_button(image_ids[photo], f"edit {row}")
            else:
                taken = f"Taken for **{kit.text(people[measures.answer[row]])}**"
                _face(project, report, lookalike, image_ids[lookalike], taken)


def _face(project: Project, report: Report, photo: int, image_id: int, caption: str) -> None:
    image, points = get_image(project, image_id), report.points[photo].astype(float)
    assert image is not None
    region = around(points) if np.isfinite(points).any() else None
    try:
        picture = tile(read_image(image.path), region=region, size=_FACE_TILE)
        st.image(encode_image(picture, ".jpg"), width="stretch", alt=image.name)
    except ShapewrightError:
        st.caption("The file cannot be read.")
    st.caption(f"{caption}  \n{kit.text(image.name)}")


def _eigenfaces(overview: Overview) -> None:
    basis, mask = overview.eigenfaces, overview.mask
    gallery, rebuilt = st.columns([3, 2], gap="large")
    gallery.caption("Of all the run's photos in gray, with each one's share of the variance")
    grid = gallery.grid(6, min_column_width=90)
    grid.image(
        figures.face_picture(basis.mean, mask, _DEVIATIONS_SHOWN), "Mean face", alt="Mean face"
    )
    for index, component in enumerate(basis.components[:_EIGENFACES_SHOWN]):
        picture = figures.face_picture(component, mask, 3.5 * component.std())
        grid.image(
            picture, f"{index + 1} · {basis.shares[index]:.1%}", alt=f"Eigenface {index + 1}"
        )
    with rebuilt:
        _reconstruction(overview)


@st.fragment
def _reconstruction(overview: Overview) -> None:
    basis, names = overview.eigenfaces, overview.example_names
    example = overview.examples[names.index(st.selectbox("Photo to reconstruct", names))]
    most = len(basis.components)
    count = st.slider("Eigenfaces used", 0, most, min(most, 20))
    share = basis.shares[:count].sum()
    vectors = {"Texture": example, f"From {count} · {share:.0%}": basis.reconstruct(example, count)}
    with st.container(horizontal=True):
        for caption, vector in vectors.items():
            picture = figures.face_picture(vector, overview.mask, _DEVIATIONS_SHOWN)
            st.image(picture, caption, width=160, alt=caption)


def _tree(overview: Overview) -> None:
    leaves = int((overview.tree.children[:, 0] < 0).sum())
    title = (
        f"The paper's tree over all the run's photos, ending in {counted(leaves, 'answer')}. Each "
        "split tests a weight w on one eigenface. Click a box to go deeper."
    )
    results.figure(figures.tree_figure(overview.tree, overview.people), title, "tree", wide=True)
