"""Annotate: the editor, and the box that starts a fit where the model finds nothing."""

from uuid import uuid4

import streamlit as st
from streamlit_drawable_canvas import st_canvas

from shapewright.db.images import count_images, get_image
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.workbench.editor.component import landmark_editor
from shapewright.workbench.figures import style
from shapewright.workbench.tasks.annotation import require_image
from shapewright.workbench.tasks.annotation_pixels import preview
from shapewright.workbench.views import kit
from shapewright.workbench.views.scheme_choice import choose_scheme

_BOX_CANVAS = (760, 480)
_SMALLEST_BOX = 8
# The editor fills the window, and takes the page's margins for the photo.
_FULL_WINDOW = "<style>.stMainBlockContainer { padding: 4.3rem 1rem 0 !important }</style>"


def show() -> None:
    project = kit.current_project()
    tool = st.query_params.get("tool")
    if not count_images(project):
        kit.heading("Annotate")
        kit.empty_state("This project has no photos yet.", "data", "Add photos")
    elif current_scheme(project) is None and tool != "add":
        kit.heading("Annotate", "First, which points are to be placed?")
        choose_scheme(project)
    else:
        _editor(project, tool)


def _editor(project: Project, tool: str | None) -> None:
    st.html(_FULL_WINDOW)
    image = next((get_image(project, number) for number in _numbers("image")), None)
    boxed = landmark_editor(
        project,
        image=image.id if image and image.removed_at is None else None,
        object=next(iter(_numbers("object")), None),
        points=_numbers("points"),
        tool=tool,
        box=st.session_state.get("drawn box"),
    )
    if boxed is not None:
        _draw_box(project, boxed, uuid4().hex)


def _numbers(name: str) -> list[int]:
    parts = st.query_params.get(name, "").split(",")
    return [int(part) for part in parts if part.isdecimal() and len(part) < 16]


@st.dialog("Drag a box around the object", width="large")
def _draw_box(project: Project, image_id: int, key: str) -> None:
    image = require_image(project, image_id)
    scale = min(_BOX_CANVAS[0] / image.width, _BOX_CANVAS[1] / image.height)
    width, height = max(round(scale * image.width), 1), max(round(scale * image.height), 1)
    with st.container(horizontal_alignment="center"), st.container(width=width + 4):
        drawing = st_canvas(
            fill_color="rgba(0, 0, 0, 0)",
            stroke_width=2,
            stroke_color=style.FIT,
            background_image=preview(image),
            width=width,
            height=height,
            drawing_mode="rect",
            key=f"box-{key}",
        ).json_data
    for drawn in (drawing or {}).get("objects", []):
        left, top, across, down = (drawn[side] for side in ("left", "top", "width", "height"))
        if min(across, down) >= _SMALLEST_BOX:
            box = [left / scale - 0.5, top / scale - 0.5, across / scale, down / scale]
            st.session_state["drawn box"] = {"key": key, "image": image_id, "box": box}
            st.rerun()
