"""The paged gallery of a project's images."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from shapewright.db import images as store
from shapewright.db.images import ImageFilter, ImageRecord
from shapewright.db.project import Project
from shapewright.workbench.figures import style
from shapewright.workbench.figures.tiles import gallery_tiles
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import kit

PAGE_SIZE = 18
_SHOWN = {
    "All images": ImageFilter(),
    "Labelled": ImageFilter("labelled"),
    "Not accepted yet": ImageFilter("draft"),
    "Unlabelled": ImageFilter("unlabelled"),
    "Skipped": ImageFilter(skipped=True),
    "Removed": ImageFilter(removed=True),
}
_STATUS_WORDS = {"labelled": "", "draft": "not accepted", "unlabelled": "unlabelled"}


def show(project: Project) -> None:
    where, zoom = _filters(project)
    total = store.count_images(project, where)
    _offer_undo(project)
    if total == 0:
        unfiltered = where == ImageFilter()
        kit.empty_state(
            "No images yet. Bring some in under **Add images**."
            if unfiltered
            else "No image matches these filters."
        )
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        key = kit.legend({"accepted": style.LABEL, "not accepted yet": style.FIT})
        st.caption(f"{counted(total, 'image')} &emsp; {key}", width="stretch")
        actions = st.container(horizontal=True, width="content")
        start = kit.page_start(total, PAGE_SIZE, f"gallery {where}")
    images = store.list_images(project, where, start, PAGE_SIZE)
    grid = kit.tile_grid(6, min_column_width=170)
    tiles = zip(images, gallery_tiles(project, images, zoom), strict=True)
    chosen = []
    for image, picture in tiles:
        with grid.container(gap=None):
            chosen += [image.id] if _card(image, picture) else []
    with actions:
        _actions(project, where, total, chosen)


def _filters(project: Project) -> tuple[ImageFilter, bool]:
    hidden: dict[str, Any] = {"label_visibility": "collapsed"}
    with st.container(horizontal=True, vertical_alignment="center"):
        name = st.text_input("Name", placeholder="Find by name", icon=":material/search:", **hidden)
        where = _SHOWN[st.selectbox("Show", list(_SHOWN), **hidden)]
        chosen: dict[str, Any] = {}
        for field in ("person", "session", "split"):
            if values := sorted(store.count_by(project, field)):
                prompt = f"Any {field}"
                chosen[field] = st.selectbox(field, values, None, placeholder=prompt, **hidden)
        zoom = st.toggle("Zoom to landmarks")
    return replace(where, name_contains=name.strip(), **chosen), zoom


def _card(image: ImageRecord, picture: bytes) -> bool:
    """Show one image, and return whether it is ticked."""
    st.image(picture, width="stretch", alt=image.name)
    with st.container(horizontal=True, vertical_alignment="center", gap=None, wrap=False):
        key = f"choose {image.id} {image.removed_at}"
        ticked = st.checkbox(kit.text(image.name), key=key, width="stretch", wrap=False)
        if image.removed_at is None:
            kit.editor_button(image.id, f"edit {image.id}")
    notes = [
        "" if image.path.is_file() else "file missing: import it again",
        _STATUS_WORDS[image.status],
        "skipped" if image.skipped else "",
        image.person and f"person {image.person}",
        image.session and f"session {image.session}",
        image.split,
    ]
    if any(notes):
        st.caption(kit.text(" · ".join(filter(None, notes))), wrap=False)
    return ticked


def _actions(project: Project, where: ImageFilter, total: int, chosen: Sequence[int]) -> None:
    def matching() -> list[int]:
        return [image.id for image in store.list_images(project, where)]

    verb, act = ("Restore", _restore) if where.removed else ("Remove", _remove)
    if chosen:
        label = f"{verb} {counted(len(chosen), 'image')}"
        st.button(label, on_click=act, args=(project, lambda: chosen), size="small")
    elif where != ImageFilter():
        label = f"{verb} all {total:,}"
        st.button(label, on_click=act, args=(project, matching), size="small")


def _remove(project: Project, image_ids: Callable[[], Sequence[int]]) -> None:
    st.session_state["just removed"] = image_ids()
    store.remove_images(project, st.session_state["just removed"])


def _restore(project: Project, image_ids: Callable[[], Sequence[int]]) -> None:
    store.restore_images(project, image_ids())


def _offer_undo(project: Project) -> None:
    if removed := st.session_state.pop("just removed", None):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(f"Removed {counted(len(removed), 'image')}. Show **Removed** to restore later.")
            st.button("Undo", on_click=store.restore_images, args=(project, removed))
