"""The model's fits to the remaining images, a page at a time, to accept or to correct."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from shapewright.db.images import ImageFilter, count_images
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.records import Scheme
from shapewright.workbench.figures.review import proposal_tile
from shapewright.workbench.tasks import proposals
from shapewright.workbench.tasks.proposals import Proposal
from shapewright.workbench.tasks.suggestions import assistant_of
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit

_PAGE_SIZE = 8


def show(project: Project) -> None:
    assistant, stored = assistant_of(project), current_scheme(project)
    if not count_images(project, proposals.UNTOUCHED):
        _offer_undo(project)
        _nothing_remains(project)
        return
    if assistant.kind != "model" or stored is None:
        kit.empty_state("Train a model, and its fits to the remaining images appear here.", "train")
        return
    with kit.progress_bar("The remaining images") as progress:
        found = proposals.proposals_of(project, assistant, progress)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{kit.text(assistant.label)}. The least certain come first.", width="stretch")
        _offer_undo(project)
        shown = kit.paged(found, _PAGE_SIZE, "proposals")
        button = st.container(width="content")
    grid, ticked = kit.tile_grid(4, min_column_width=240), []
    for proposal in shown:
        with grid.container(gap=None):
            ticked += [proposal] if _card(proposal, stored.scheme) else []
    button.button(
        f"Accept {counted(len(ticked), 'ticked image')}",
        type="primary",
        disabled=not ticked,
        # A second click of a double click must not accept the next page unseen.
        key=f"accept {[proposal.image.id for proposal in ticked]} {assistant.stamp}",
        on_click=_accept,
        args=(project, ticked),
    )


def _nothing_remains(project: Project) -> None:
    if drafts := count_images(project, ImageFilter("draft", skipped=False)):
        message = f"Begun in the editor, and not accepted yet: {counted(drafts, 'image')}."
        kit.empty_state(message, "annotate")
    else:
        kit.empty_state("Every image is labelled or skipped.", "export")


def _card(proposal: Proposal, scheme: Scheme) -> bool:
    """Show one image, and return whether it is ticked."""
    image, fitted = proposal.image, bool(proposal.suggestions)
    with kit.messages():
        st.image(proposal_tile(proposal, scheme), width="stretch", alt=image.name)
    with st.container(horizontal=True, vertical_alignment="center", gap=None, wrap=False):
        label, key = kit.text(image.name), _tick_key(proposal)
        ticked = st.checkbox(label, fitted, key, disabled=not fitted, width="stretch", wrap=False)
        kit.editor_button(image.id, f"edit {image.id}")
    if fitted:
        radii = np.fmax.reduce([found.radii for found in proposal.suggestions])
        name = kit.text(scheme.point_names[np.nanargmax(radii)])
        st.caption(f"Least certain: “{name}”, ±{np.nanmax(radii):.1f} px", wrap=False)
    else:
        st.caption("No good fit. Label it in the editor.", wrap=False)
    return ticked


def _tick_key(proposal: Proposal) -> str:
    return f"fit {proposal.image.id} {len(proposal.suggestions)}"


def _accept(project: Project, shown: Sequence[Proposal]) -> None:
    # A tick may have been cleared in the instant before the click.
    ticked = [proposal for proposal in shown if st.session_state.get(_tick_key(proposal))]
    image_ids = [proposal.image.id for proposal in ticked]
    st.session_state["just accepted"] = image_ids, proposals.accept(project, ticked)


def _offer_undo(project: Project) -> None:
    if last := st.session_state.get("just accepted"):
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            st.markdown(f":material/check_circle: Accepted {counted(len(last[1]), 'fit')}.")
            if st.button("Undo", size="small"):
                proposals.take_back(project, *st.session_state.pop("just accepted"))
                st.rerun()
