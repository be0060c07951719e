"""What runs on every rerun: the navigation, the current project, and the chosen page."""

from pathlib import Path

import streamlit as st

from shapewright.workbench.editor.component import deliver_waiting_edits
from shapewright.workbench.tasks.failures import EXPECTED_FAILURES, explain
from shapewright.workbench.views import kit, navigation

_LOGO = str(Path(__file__).with_name("logo.svg"))


def main() -> None:
    st.set_page_config(page_icon=_LOGO, layout="wide")
    st.logo(_LOGO)
    page = st.navigation([navigation.page(name) for name in navigation.PAGES], position="top")
    with kit.messages():
        project = kit.current_project()
        st.set_page_config(page_title=f"{page.title} · {project.folder.name} · Shapewright")
        if page.url_path != "annotate":
            deliver_waiting_edits()
        page.run()


def explain_failure(error: Exception) -> bool:
    """Stand in for a traceback, wherever in a page, fragment or callback the error arose."""
    if isinstance(error, EXPECTED_FAILURES):
        st.error(kit.text(explain(error)))
    else:
        st.error(
            "Shapewright ran into a fault of its own. Your saved work is safe. "
            "The terminal that started it has the details."
        )
    return True
