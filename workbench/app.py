"""What runs on every rerun: the navigation, the current project, and the chosen page."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread

import streamlit as st
from streamlit.runtime.scriptrunner import (
    RerunException,
    ScriptRunContext,
    StopException,
    add_script_run_ctx,
    get_script_run_ctx,
)

from shapewright.engine.compiling import NOTICE, when_compiling
from shapewright.workbench.editor.component import deliver_waiting_edits
from shapewright.workbench.tasks.failures import EXPECTED_FAILURES, explain
from shapewright.workbench.views import kit, navigation

_LOGO = str(Path(__file__).with_name("logo.svg"))


def main() -> None:
    st.set_page_config(page_icon=_LOGO, layout="wide")
    st.logo(_LOGO)
    page = st.navigation([navigation.page(name) for name in navigation.PAGES], position="top")
    with kit.messages(), when_compiling(partial(_say_compiling, get_script_run_ctx())):
        project = kit.current_project()
        st.set_page_config(page_title=f"{page.title} · {project.folder.name} · Shapewright")
        if page.url_path != "annotate":
            deliver_waiting_edits()
        page.run()


def _say_compiling(page: ScriptRunContext | None) -> None:
    """From a thread of its own, since the caller may be one that belongs to no page."""

    def say() -> None:
        add_script_run_ctx(ctx=page)
        with suppress(RerunException, StopException):
            st.toast(NOTICE, icon=":material/hourglass_top:", duration="long")

    thread = Thread(target=say, daemon=True)
    thread.start()
    thread.join()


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
