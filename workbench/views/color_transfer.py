"""The Color page's transfer between a photo and the template, by hand and under 16 lights."""

import cv2
import streamlit as st
from streamlit_drawable_canvas import st_canvas

from shapewright.engine.color import (
    DEFAULT_REACH,
    DISTANCES,
    ILLUMINANTS,
    SPACE_LABELS,
    relight,
)
from shapewright.engine.images import encode_image
from shapewright.engine.records import Array, Image
from shapewright.workbench.figures import style
from shapewright.workbench.figures.color import heat_map, outline_layer
from shapewright.workbench.figures.overlays import around, tile
from shapewright.workbench.tasks.color import COLOR_SPACES, Photo, Recoloring, Template
from shapewright.workbench.views import kit

_KINDS = {"local": "Local", "global": "Global", "single": "Single color"}
_TOOLS = {"hull": "Hull", "rect": "Box", "freedraw": "Brush"}
_CANVAS_SIDE = 300
_BRUSH_WIDTH = 22
_SEE_THROUGH = "70"
_TILE = (200, 200)


@st.fragment
def transfer(photo: Photo, template: Template | None, image_id: int) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        targets = ["Template", "Photo"] if template else ["Photo"]
        target = st.segmented_control("Recolor", targets, default=targets[0], required=True)
        settings = _settings(list(_KINDS) if template else ["single"])
    choice, *panels = st.columns([1.15, 1, 1, 1], gap="medium")
    with choice:
        region = _region(photo, image_id)
    if region is None:
        panels[0].info("Draw on the photo to choose a region.", icon=":material/draw:")
        return
    if template is not None and target == "Template":
        influence, result = settings.apply(template.texture, None, photo.image[region])
        pictures = [template.picture(c) for c in (template.texture, heat_map(influence), result)]
    else:
        source = template.texture if template else photo.image[region]
        influence, result = settings.apply(photo.image, region, source)
        pictures = [photo.image, heat_map(influence), result]
    titles = (target, "Influence map", f"Recolored {target.lower()}")
    for panel, title, picture in zip(panels, titles, pictures, strict=True):
        panel.markdown(f"**{title}**")
        panel.image(picture, width="stretch", alt=title)
    panels[1].caption("Share of the change: none where dark violet, all where yellow.")
    if template is not None and target == "Template":
        panels[0].caption("The mean texture of the labelled objects.")


def illuminants(photo: Photo, template: Template | None) -> None:
    """Figure 5 of the paper."""
    region = photo.region()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        space = _space()
        st.caption(
            "Each column is a simulated light, and each row the light that the camera's white "
            "balance expects. They agree on the diagonal. The template is adapted to each."
        )
    view = None if photo.hull is None or region is None else around(photo.hull, margin=0.3)
    small = tile(photo.image, region=view, size=_TILE)
    pairs = [(light, balance) for balance in ILLUMINANTS for light in ILLUMINANTS]
    photos, templates = st.columns(2, gap="large")
    with photos:
        _grid("Photo", [relight(small, *pair) for pair in pairs])
    with templates:
        if template is None or region is None:
            kit.empty_state("Label this photo to see the template adapt to each light.", "annotate")
            return
        pixels = photo.image[region]
        _grid("Template", template.adapted(space, (relight(pixels, *pair) for pair in pairs)))


def _space() -> str:
    return st.selectbox(
        "Color space",
        COLOR_SPACES,
        COLOR_SPACES.index("i1i2i3"),
        format_func=SPACE_LABELS.__getitem__,
        width=130,
    )


def _settings(kinds: list[str]) -> Recoloring:
    kind = st.segmented_control(
        "Transfer", kinds, default=kinds[0], required=True, format_func=_KINDS.__getitem__
    )
    space = _space()
    if kind == "global":
        return Recoloring(space)
    distance = st.selectbox(
        "Distance", list(DISTANCES), format_func=DISTANCES.__getitem__, width=210
    )
    reach = st.slider(
        "Reach",
        0.5,
        12.0,
        DEFAULT_REACH,
        0.25,
        help="How many standard deviations from the typical color the change fades out. "
        "Ionita and Corcoran's formula has a reach of 1.",
    )
    color = st.color_picker("Color", style.LABEL) if kind == "single" else None
    return Recoloring(space, reach, distance, color)


def _region(photo: Photo, image_id: int) -> Array | None:
    hull = photo.region()
    names = _TOOLS | {"hull": f"{photo.hull_of.capitalize()} hull"}
    tools = [tool for tool in names if tool != "hull" or hull is not None]
    # The canvas floats its own toolbar above itself, so the choice of tool goes below it.
    st.markdown("**Region**")
    stage = st.container()
    tool = st.segmented_control(
        "Region",
        tools,
        default=tools[0],
        required=True,
        format_func=names.__getitem__,
        label_visibility="collapsed",
    )
    size = photo.image.shape[1::-1]
    width, height = (max(round(side * _CANVAS_SIDE / max(size)), 1) for side in size)
    if tool == "hull" and photo.hull is not None:
        picture = tile(photo.image, [outline_layer(photo.hull, style.FIT)], size=(width, height))
        stage.image(picture, alt="The photo and its region")
        return hull
    with stage:
        drawing = st_canvas(
            fill_color=style.FIT + _SEE_THROUGH,
            stroke_color=style.FIT + _SEE_THROUGH,
            stroke_width=_BRUSH_WIDTH if tool == "freedraw" else 1,
            background_image=encode_image(photo.image, ".jpg"),
            width=width,
            height=height,
            drawing_mode=tool,
            return_image_data=True,
            key=f"region of {image_id}",
        ).image_data
    if drawing is None or not drawing[..., 3].any():
        return None
    return cv2.resize(drawing[..., 3], size, interpolation=cv2.INTER_NEAREST) > 0


def _grid(title: str, pictures: list[Image]) -> None:
    names = [illuminant.label for illuminant in ILLUMINANTS.values()]
    with st.container(gap="xxsmall"):
        corner, *heads = st.columns(len(names) + 1, gap="xxsmall", vertical_alignment="bottom")
        corner.markdown(f"**{title}**")
        for head, name in zip(heads, names, strict=True):
            head.caption(name, text_alignment="center")
        for row, balance in enumerate(names):
            side, *cells = st.columns(len(names) + 1, gap="xxsmall", vertical_alignment="center")
            side.caption(balance)
            for cell, light, picture in zip(
                cells, names, pictures[row * len(names) :], strict=False
            ):
                cell.image(picture, width="stretch", alt=f"{light}, balanced for {balance}")
