"""The labels that are most probably wrong, each with the reason."""

import streamlit as st

from shapewright.db.jobs import ACTIVE
from shapewright.db.labels import count_labels
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.workbench.figures import style
from shapewright.workbench.figures.review import finding_tile
from shapewright.workbench.tasks import review
from shapewright.workbench.tasks.review import Finding, Review
from shapewright.workbench.tasks.shapes import MANY_LABELS
from shapewright.workbench.tasks.training import start_training
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit
from shapewright.workbench.views.job_panel import job_panel

_PAGE_SIZE = 12
_TITLES = {
    "swapped": "Swapped points",
    "out of order": "Contour out of order",
    "flipped": "Left and right flipped",
    "stray": "Stray point",
    "wrong image": "Wrong image",
}


def show(project: Project) -> None:
    count = count_labels(project)
    everything = count > MANY_LABELS and st.toggle(
        f"Check all {count:,} labels, not only the worst fitted"
    )
    job = job_panel(project, "train", "Checking the labels")
    busy = job is not None and job.state in ACTIVE
    with st.spinner("Comparing labels with predictions"):
        found = review.review_labels(project, everything)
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
    key = kit.legend({"label": style.LABEL, "a model that never saw it": style.FIT})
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
    grid = kit.tile_grid(4, min_column_width=270)
    for finding in kit.paged(found.findings, _PAGE_SIZE, "findings"):
        with grid.container(border=True, height="stretch", gap="xsmall"):
            _card(project, finding)


def _card(project: Project, finding: Finding) -> None:
    label, suspect = finding.label, finding.suspect
    with kit.messages():
        st.image(finding_tile(finding), width="stretch", alt=label.sample.name)
    title = (
        f":orange-badge[{_TITLES[suspect.kind]}]"
        if finding.probable
        else ":gray-badge[Likely right]"
    )
    st.markdown(f"{title} {kit.text(label.sample.name)}")
    st.caption(kit.text(suspect.reason))
    st.space("stretch")
    with st.container(horizontal=True, gap="xsmall"):
        if st.button("Open", key=f"open {label.object_id}", size="small"):
            _open(project, finding)
        order_button(project, finding)
        key = f"clear {label.object_id}"
        st.button(
            "Looks right", key=key, on_click=review.clear, args=(project, label), size="small"
        )


def order_button(project: Project, finding: Finding) -> None:
    """One click for a label whose points are in the right places under the wrong names."""
    if finding.suspect.order and finding.probable:
        st.button(
            "Put in order",
            key=f"order {finding.label.revision_id}",
            help="No point moves: they are renumbered. The image's history keeps the old order.",
            size="small",
            on_click=review.put_in_order,
            args=(project, finding),
        )


def _open(project: Project, finding: Finding) -> None:
    stored = current_scheme(project)
    points = (
        ",".join(str(stored.point_ids[index]) for index in finding.suspect.points) if stored else ""
    )
    label = finding.label
    kit.go_to("annotate", image=label.image_id, object=label.object_id, points=points)
