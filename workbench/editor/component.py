"""The editor as a Streamlit component. Its scripts are modules that the routes serve."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from shapewright.db.project import Project
from shapewright.workbench.tasks.projects import key_of

_HERE = Path(__file__).parent
_LOADER = """
const {{ {name} }} = await import(`${{location.origin}}/editor/static/{module}.js`);
export default {call};
"""


def landmark_editor(project: Project, **opening: Any) -> int | None:
    """Show the editor. Returns an image's id when the person asks to draw a box on it.

    `opening` has the `image`, `object`, `points` and `tool` to begin with, and the last `box`.
    """
    editor = _component(
        "landmark_editor",
        html=(_HERE / "editor.html").read_text("utf-8"),
        css=(_HERE / "editor.css").read_text("utf-8"),
        js=_LOADER.format(name="mount", module="main", call="mount"),
    )
    key = key_of(project)
    result = editor(key=f"editor-{key}", data={"project": key, **opening}, on_box_change=_nothing)
    return result.box


def deliver_waiting_edits() -> None:
    """Send the edits that the browser kept while the server was down. It draws nothing."""
    call = "({ data }) => void outboxOf(data)"
    courier = _component("courier", js=_LOADER.format(name="outboxOf", module="outbox", call=call))
    with st.container(key="courier"):
        st.html("<style>div:has(> .st-key-courier) { display: none }</style>")
        courier(key="courier-script", data=st.session_state["project"], height=1)


def _component(name: str, **sources: Any) -> Callable[..., Any]:
    # Declared on each use: a declaration lasts only as long as the Streamlit runtime does.
    return st.components.v2.component(name, **sources)


def _nothing() -> None:
    """Streamlit reports an event only if it has a callback."""
