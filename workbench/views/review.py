"""Review: the labels that are most probably wrong, each with the reason."""

from functools import lru_cache

import numpy as np
import streamlit as st

from shapewright.db.jobs import ACTIVE
from shapewright.db.labels import count_labels
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.images import read_image
from shapewright.engine.records import Image, Scheme
from shapewright.engine.shape.procrustes import to_points
from shapewright.engine.training import MIN_IMAGES
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer, around, tile
from shapewright.workbench.tasks import review
from shapewright.workbench.tasks.review import Finding, Review
from shapewright.workbench.tasks.training import start_training, too_few_labels
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit
from shapewright.workbench.views.job_panel import job_panel

_COLUMNS = 4
_PAGE_SIZE = 12
_PICTURE_SIZE = (400, 300)
_MOST_RINGS = 4
_RING_DOTS = 32
_TITLES = {
    "swapped": "Swapped points",
    "flipped": "Left and right flipped",
    "stray": "Stray point",
    "wrong image": "Wrong image",
}


def show() -> None:
    project = kit.current_project()
    kit.heading("Review", "Probable slips, found by models that never saw the label")
    if (count := count_labels(project)) < MIN_IMAGES:
        kit.empty_state(too_few_labels(count), "annotate")
        return
    job = job_panel(project, "train", "Checking the labels")
    busy = job is not None and job.state in ACTIVE
    with st.spinner("Comparing labels with predictions"):
        found = review.review_labels(project)
    if found is not None:
        _summary(project, found, busy)
        _cards(project, found)
    elif not busy:
        with st.container(border=True, horizontal_alignment="center"):
            about = "Labels are checked against a model of the current scheme, and there is none."
            st.markdown(about, text_alignment="center")
            _check_button(project, f"Check {counted(count, 'label')}")


def _check_button(project: Project, label: str, disabled: bool = False) -> None:
    if st.button(label, type="primary", disabled=disabled):
        start_training(project, automatic=True)
        st.rerun()


def _summary(project: Project, found: Review, busy: bool) -> None:
    probable = sum(finding.probable for finding in found.findings)
    checked = counted(len(found.findings), "label")
    verdict = (
        f"**{probable:,}** of {checked} may be wrong." if probable else f"{checked} look right."
    )
    key = (
        f':color[●]{{foreground="{style.LABEL}"}} label :color[●]{{foreground="{style.FIT}"}} model'
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"{verdict} The most doubtful come first. &emsp; {key}", width="stretch")
        if found.cleared:
            label = f"Bring back {found.cleared:,} cleared"
            st.button(label, on_click=review.forget_cleared, args=(project,), type="tertiary")
        if found.unchecked:
            _check_button(
                project, f"Check {counted(found.unchecked, 'newer label')}", disabled=busy
            )


def _cards(project: Project, found: Review) -> None:
    grid = st.container()
    pages = -(-len(found.findings) // _PAGE_SIZE)
    page = st.pagination(pages) if pages > 1 else 1
    shown = found.findings[(page - 1) * _PAGE_SIZE :][:_PAGE_SIZE]
    for start in range(0, len(shown), _COLUMNS):
        for column, finding in zip(grid.columns(_COLUMNS), shown[start:], strict=False):
            with column.container(border=True, height="stretch", gap="xsmall"):
                _card(project, finding)


def _card(project: Project, finding: Finding) -> None:
    label, suspect = finding.label, finding.suspect
    with kit.messages():
        st.image(_picture(finding), width="stretch")
    title = (
        f":orange-badge[{_TITLES[suspect.kind]}]"
        if finding.probable
        else ":gray-badge[Likely right]"
    )
    st.markdown(f"{title} {kit.text(label.sample.name)}")
    st.caption(kit.text(suspect.reason))
    st.space("stretch")
    with st.container(horizontal=True):
        if st.button("Open", key=f"open {label.object_id}", icon=":material/edit:"):
            _open(project, finding)
        key = f"clear {label.object_id}"
        st.button("Looks right", key=key, on_click=review.clear, args=(project, label))


def _open(project: Project, finding: Finding) -> None:
    stored = current_scheme(project)
    few = finding.suspect.points if len(finding.suspect.points) <= _MOST_RINGS else ()
    points = ",".join(str(stored.point_ids[index]) for index in few) if stored else ""
    label = finding.label
    kit.go_to("annotate", image=label.image_id, object=label.object_id, points=points)


@lru_cache(maxsize=4 * _PAGE_SIZE)
def _picture(finding: Finding) -> Image:
    """The label over the prediction, with a ring around each of a few suspect points."""
    sample, suspects = finding.label.sample, list(finding.suspect.points)
    region = around(sample.points, finding.predicted, margin=0.08)
    ring = 0.04 * max(region[2:]) * to_points(np.exp(2j * np.pi * np.linspace(0, 1, _RING_DOTS)))
    marked = sample.points[suspects if len(suspects) <= _MOST_RINGS else []]
    layers = [
        Layer(finding.predicted, sample.scheme, style.FIT),
        Layer(sample.points, sample.scheme),
        *(Layer(point + ring, Scheme.numbered(_RING_DOTS), "#FFFFFF") for point in marked),
    ]
    return tile(read_image(sample.path or ""), layers, region=region, size=_PICTURE_SIZE)
