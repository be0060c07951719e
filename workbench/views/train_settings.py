"""The settings of a training, with the options of the method that is chosen."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from shapewright.db.images import ImageFilter, list_images
from shapewright.db.project import Project
from shapewright.engine.color import DEFAULT_REACH, DISTANCES, SPACE_LABELS
from shapewright.engine.comparison.plan import TEXTURE_METHODS
from shapewright.engine.fitting.appearance.coloring import TRANSFER_SPACES
from shapewright.engine.shape.warp import WARP_LABELS
from shapewright.engine.training import METHODS, PRESETS
from shapewright.workbench.views.image_choice import MOST_LISTED

_METHOD_NOTES = {
    "cascade": "The fastest to train and to fit, and the one for everyday use.",
    "template": "Matches a fixed texture, with its colors adapted to each photo.",
    "aam": "Matches a statistical model of colors and edges.",
    "objective": "Searches along the contours with a learned objective for each point.",
}
_TRANSFERS = {name: SPACE_LABELS[name] for name in TRANSFER_SPACES} | {"none": "None"}


def ask(project: Project) -> dict[str, Any]:
    """The arguments of `train_project`."""
    with st.container(horizontal=True, width=480):
        settings: dict[str, Any] = {
            "method": st.selectbox("Method", list(METHODS)),
            "preset": st.selectbox("Preset", list(PRESETS)),
        }
    st.caption(_METHOD_NOTES[settings["method"]])
    if settings["method"] in TEXTURE_METHODS:
        settings |= _texture_options(project)
    with st.container(horizontal=True, width=480):
        settings["name"] = st.text_input("Name", placeholder="Optional")
        settings["seed"] = st.number_input("Seed", 0, 2**31 - 1, help="Same seed, same model.")
    return settings


def describe(summary: Mapping[str, Any]) -> str:
    """A model's method and preset, and what sets its options apart from the defaults."""
    options = summary.get("options", {})
    space = options.get("color_transfer", TRANSFER_SPACES[0])
    notes = {
        SPACE_LABELS.get(space, "no transfer"): space != TRANSFER_SPACES[0],
        "local": options.get("local"),
        "gray": options.get("gray"),
        "spline": options.get("warp") == "spline",
        "one image's texture": "template_sample" in options,
    }
    return ", ".join([summary["method"], summary["preset"], *filter(notes.get, notes)])


def _texture_options(project: Project) -> dict[str, Any]:
    images = list_images(project, ImageFilter("labelled"), limit=MOST_LISTED)
    with st.container(horizontal=True, width=480):
        space = st.selectbox("Color transfer", list(_TRANSFERS), format_func=_TRANSFERS.__getitem__)
        warp = st.selectbox("Warp", list(WARP_LABELS), format_func=WARP_LABELS.__getitem__)
    names = [image.name for image in images if image.split != "test"]
    template = st.selectbox("Template", names, None, placeholder="The mean of all images")
    with st.container(horizontal=True):
        gray = st.toggle("Fit in gray")
        local = space != "none" and st.toggle(
            "Local transfer", help="Move only the colors near the template's typical one."
        )
    options: dict[str, Any] = {
        "color_transfer": None if space == "none" else space,
        "warp": warp,
        "gray": gray,
        "local": local,
        "template_image": template,
    }
    if local:
        with st.container(horizontal=True, width=480):
            options["reach"] = st.slider("Reach, in deviations", 1.0, 10.0, DEFAULT_REACH, 0.5)
            options["distance"] = st.selectbox(
                "Distance", list(DISTANCES), format_func=DISTANCES.__getitem__
            )
    return options
