"""The Color page's transfer between a photo and the template, by hand and under 16 lights."""

from dataclasses import dataclass

import cv2
import numpy as np
import streamlit as st
from PIL import ImageColor
from streamlit_drawable_canvas import st_canvas

from shapewright.engine.color import (
    DEFAULT_REACH,
    DISTANCES,
    ILLUMINANTS,
    SPACE_LABELS,
    ColorTransfer,
    relight,
    to_image,
)
from shapewright.engine.images import encode_image
from shapewright.engine.records import Array, Image
from shapewright.workbench.figures import style
from shapewright.workbench.figures.color import HEAT_LEGEND, heat_map, outline_layer
from shapewright.workbench.figures.overlays import around, tile
from shapewright.workbench.tasks.color import COLOR_SPACES, Photo, Template
from shapewright.workbench.views import kit

_KINDS = {"local": "Local", "global": "Global", "single": "Single color"}
_TOOLS = {"hull": "Hull", "rect": "Box", "freedraw": "Brush"}
_CANVAS_SIDE = 300
_BRUSH_WIDTH = 22
_SEE_THROUGH = "70"
_TILE = (200, 200)


@dataclass(frozen=True)
class _Settings:
    space: str
    reach: float | None
    distance: str
    color: str | None
    """Set for single-color transfer."""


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
        colors = _recolored(template.texture, None, photo.image[region], settings)
        pictures = [_laid_out(template, each) for each in colors]
    else:
        source = template.texture if template else photo.image[region]
        pictures = list(_recolored(photo.image, region, source, settings))
    titles = (target, "Influence map", f"Recolored {target.lower()}")
    for panel, title, picture in zip(panels, titles, pictures, strict=True):
        panel.markdown(f"**{title}**")
        panel.image(picture, width="stretch", alt=title)
    panels[1].caption(f"Share of the change &ensp; {kit.legend(HEAT_LEGEND)}")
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
            ""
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
        prepared, pixels = ColorTransfer.of(template.texture, space), photo.image[region]
        adapted = (to_image(prepared.toward(relight(pixels, *pair))) for pair in pairs)
        _grid("Template", [_laid_out(template, each) for each in adapted])


def _space() -> str:
    return st.selectbox(
        "Color space",
        COLOR_SPACES,
        COLOR_SPACES.index("i1i2i3"),
        format_func=SPACE_LABELS.__getitem__,
        width=130,
    )


def _settings(kinds: list[str]) -> _Settings:
    kind = st.segmented_control(
        "Transfer", kinds, default=kinds[0], required=True, format_func=_KINDS.__getitem__
    )
    space = _space()
    if kind == "global":
        return _Settings(space, None, "euclidean", None)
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
        "The paper's formula has a reach of 1.",
    )
    color = st.color_picker("Color", style.LABEL) if kind == "single" else None
    return _Settings(space, reach, distance, color)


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


def _recolored(
    target: Image, region: Array | None, source: Array, settings: _Settings
) -> tuple[Image, Image, Image]:
    """The target, its influence map and the result, each with the target's shape."""
    prepared = ColorTransfer.of(target, settings.space, settings.reach, settings.distance, region)
    influence = np.ones(target.shape[:-1]) if prepared.influence is None else prepared.influence
    if settings.color is None:
        result = prepared.toward(source)
    else:
        result = prepared.toward_color(np.array(ImageColor.getrgb(settings.color)))
    return target, heat_map(influence).reshape(target.shape), to_image(result)


def _laid_out(template: Template, texture: Image) -> Image:
    return template.warp.picture(np.c_[texture, np.full(len(texture), 255, np.uint8)])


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
