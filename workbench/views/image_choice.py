"""Choosing one of the project's images, however many there are."""

import streamlit as st

from shapewright.db.images import ImageFilter, ImageRecord, list_images
from shapewright.db.project import Project

MOST_LISTED = 300


def choose_image(project: Project, label: str = "Photo") -> ImageRecord | None:
    """None if there are no images. A large project gets a search box beside the list."""
    listed = list_images(project, limit=MOST_LISTED + 1)
    if len(listed) > MOST_LISTED:
        part = st.text_input(
            f"Find {label}",
            placeholder="Find by name",
            icon=":material/search:",
            label_visibility="collapsed",
            width=200,
        ).strip()
        found = part and list_images(project, ImageFilter(name_contains=part), limit=MOST_LISTED)
        if part and not found:
            st.caption("No image has that name.", width="content")
        listed = found or listed
    if not listed:
        return None
    names = {image.id: image.name for image in listed}
    chosen = st.selectbox(
        label, list(names), format_func=names.__getitem__, label_visibility="collapsed", width=280
    )
    return next(image for image in listed if image.id == chosen)
