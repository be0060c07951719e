"""The pages in the order of the work, and the ways from one to another."""

from importlib import import_module
from typing import NoReturn

import streamlit as st

PAGES = {
    "data": ":material/photo_library:",
    "scheme": ":material/polyline:",
    "annotate": ":material/edit:",
    "review": ":material/fact_check:",
    "shapes": ":material/bubble_chart:",
    "train": ":material/model_training:",
    "inspect": ":material/search_insights:",
    "color": ":material/palette:",
    "compare": ":material/compare:",
    "track": ":material/movie:",
    "normalize": ":material/face:",
    "recognize": ":material/badge:",
    "export": ":material/download:",
}
"""Each page's icon, by the name of its module, which is also its title and its path."""


def page(name: str) -> st.Page:
    def show() -> None:
        # Imported on first use, so that the first page does not wait for the others' libraries.
        import_module(f"{__package__}.{name}").show()

    return st.Page(
        show, title=name.capitalize(), icon=PAGES[name], url_path=name, default=name == "data"
    )


def go_to(name: str, **query: object) -> NoReturn:
    """Leave for another page of the same project. Call it from the page, not from a callback."""
    query = {"project": st.session_state["project"], **query}
    st.switch_page(page(name), query_params={key: str(value) for key, value in query.items()})


def open_in_editor(image_id: int) -> NoReturn:
    go_to("annotate", image=image_id)
