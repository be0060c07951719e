"""Deleting images or people for good, and bringing back removed models and results."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from shapewright.db.images import ImageFilter, all_people, count_images, list_images
from shapewright.db.models import removed_models, restore_model
from shapewright.db.project import Project
from shapewright.db.runs import list_runs, restore_run
from shapewright.workbench.tasks.erasing import erase
from shapewright.workbench.tasks.erasing_plan import (
    Erasure,
    Request,
    images_named,
    plan_erasure,
    title_of,
)
from shapewright.workbench.tasks.thumbnails import thumbnail
from shapewright.workbench.tasks.wording import counted, moment
from shapewright.workbench.views import kit
from shapewright.workbench.views.image_choice import MOST_LISTED

_MOST_SHOWN = 8
_ROWS_A_PAGE = 8


def show(project: Project) -> None:
    if erased := st.session_state.pop("erased", None):
        _outcome(erased)
    deleting, restoring = st.columns([3, 2])
    with deleting, st.card("Delete for good", icon=":material/delete_forever:"), kit.messages():
        _choose_images(project)
    with restoring, st.card("Removed models and results", icon=":material/history:"):
        _removed(project)


def _choose_images(project: Project) -> None:
    kinds = ImageFilter(), ImageFilter(removed=True)
    listed = [image for where in kinds for image in list_images(project, where, 0, MOST_LISTED)]
    if not listed:
        st.caption("There are no images to delete.")
        return
    st.caption(
        "For when someone withdraws their consent. To set images aside for now, remove them "
        "under **Images** instead."
    )
    # New keys empty the choices after each deletion.
    turn = st.session_state.get("deletions", 0)
    left, right = st.columns(2)
    people = left.multiselect("People", all_people(project), key=f"people to delete {turn}")
    names = right.multiselect(
        "Images",
        [image.name for image in listed],
        key=f"to delete {turn}",
        accept_new_options=len(listed) >= MOST_LISTED,
    )
    removed = count_images(project, kinds[1])
    label = f"All removed images ({removed:,})"
    with_removed = removed and st.checkbox(label, key=f"delete removed {turn}")
    named = images_named(project, names, people) if names or people else []
    set_aside = [image.id for image in list_images(project, kinds[1])] if with_removed else []
    chosen = list(dict.fromkeys([*named, *set_aside]))
    if chosen:
        _confirm(project, Request(chosen), f"images {turn}")


def _confirm(project: Project, request: Request, key: str) -> None:
    erasure = plan_erasure(project, request)
    shown = [image for image in erasure.images[:_MOST_SHOWN] if image.path.is_file()]
    if shown:
        with kit.messages():
            st.image([thumbnail(project, image) for image in shown], width=72)
    st.markdown("\n".join(f"- {kit.text(line)}" for line in erasure.lines()))
    if erasure.trained:
        st.markdown(f"Trained on these images: {_names(erasure)}")
        also = st.checkbox("Delete these models too", key=f"with models {key}")
        request = replace(request, with_models=also)
    # A change in what would go withdraws the consent.
    sure = st.checkbox("I understand that this cannot be undone", key=f"sure {key} {request}")
    if (
        st.button("Delete for good", key=f"delete {key}", type="primary", disabled=not sure)
        and sure
    ):
        with st.spinner("Deleting"):
            st.session_state["erased"] = erase(project, request)
        st.session_state["deletions"] = st.session_state.get("deletions", 0) + 1
        st.rerun()


def _outcome(erased: Erasure) -> None:
    counts = {"image": erased.images, "model": erased.models, "result": erased.runs}
    gone = ", ".join(counted(len(items), noun) for noun, items in counts.items() if items)
    st.success(f"Deleted {gone or 'nothing'}. Your originals, exports and backups are untouched.")
    if erased.trained:
        st.warning(f"Trained on the deleted images, and kept: {_names(erased)}")


def _names(erasure: Erasure) -> str:
    return ", ".join(kit.text(record.name) for record in erasure.trained)


def _removed(project: Project) -> None:
    models = [
        (
            f"{record.name} of {moment(record.created_at)}",
            partial(restore_model, project, record.id),
            Request(model_ids=[record.id]),
        )
        for record in removed_models(project)
    ]
    runs = [
        (title_of(run), partial(restore_run, project, run.id), Request(run_ids=[run.id]))
        for run in list_runs(project, removed=True)
    ]
    for title, restore, request in kit.paged([*models, *runs], _ROWS_A_PAGE, "removed"):
        _row(project, title, restore, request)
    st.caption(
        ("" if models or runs else "None. ")
        + "Removed images come back under **Images**, and a removed object from its image's "
        "history in the editor."
    )


def _row(project: Project, title: str, restore: Callable[[], None], request: Request) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(kit.text(title), width="stretch")
        st.button("Restore", key=f"restore {request}", on_click=restore, size="small")
        with st.popover("Delete", type="tertiary", key=f"menu {request}"), kit.messages():
            _confirm(project, request, str(request))
