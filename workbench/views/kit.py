"""What every page uses: the current project, messages, empty states, figures and progress."""

import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn, TypeVar

import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from shapewright.db.images import count_images
from shapewright.db.project import Project
from shapewright.engine.records import Problem, Progress
from shapewright.workbench.tasks import projects
from shapewright.workbench.tasks.failures import EXPECTED_FAILURES, explain
from shapewright.workbench.tasks.wording import counted
from shapewright.workbench.views import navigation
from shapewright.workbench.views.navigation import go_to, open_in_editor

__all__ = ["go_to", "open_in_editor"]

Item = TypeVar("Item")

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit makes links, emoji and arrows of these even when they are escaped.
_REWRITTEN = re.compile(r"(?<=:)(?=[\w/+-])|(?<=www)(?=\.)|(?=@)|(?<=[-<>~])(?=[->=])", re.I)
_SECONDS_BETWEEN_UPDATES = 0.1
_MOST_LINES = 200


def current_project() -> Project:
    """This tab's project. Its key is kept in the address, so that it survives a reload."""
    key = st.query_params.get("project") or st.session_state.get("project")
    project = _project_of(key) if key else None
    if key and project is None:
        st.query_params.clear()
    project = project or projects.default_project() or open_sample()
    if st.session_state.get("project") not in (None, projects.key_of(project)):
        st.session_state.clear()
    _show_in_address(project)
    return project


def _project_of(key: str) -> Project | None:
    with messages():
        if project := projects.project_by_key(key):
            return project
        st.warning("This tab's project has moved or is gone, so another is shown.")
    return None


def switch_project(project: Project) -> NoReturn:
    st.session_state.clear()
    st.query_params.clear()
    _show_in_address(project)
    st.rerun()


def _show_in_address(project: Project) -> None:
    key = st.session_state["project"] = projects.key_of(project)
    if st.query_params.get("project") != key:
        st.query_params["project"] = key


def open_sample() -> NoReturn:
    with st.container(border=True):
        st.subheader("Welcome to Shapewright", anchor=False)
        st.markdown(
            "Making a sample project of rendered faces to try things on. This happens once."
        )
        with progress_bar("Sample project") as progress:
            project = projects.open_sample(progress)
    switch_project(project)


def typed_path(typed: str) -> Path:
    """A path as people paste it: file managers put quotes around it."""
    return Path(os.path.expanduser(typed.strip().strip("\"'")))  # noqa: PTH111 (never raises)


def text(words: object) -> str:
    """Users' text for any label or message that Streamlit reads as Markdown."""
    unlinked = _REWRITTEN.sub("\u2060", " ".join(str(words).splitlines()))
    return _PUNCTUATION.sub(r"\\\g<0>", unlinked)


@contextmanager
def messages() -> Iterator[None]:
    """Show a user's mistake as a message, and carry on after the block."""
    try:
        yield
    except EXPECTED_FAILURES as error:
        st.error(text(explain(error)), icon=":material/error:")


def heading(title: str, caption: str = "") -> None:
    """The page's title, with the project's name and what the page is for."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(title, anchor=False, width="content")
        name = text(current_project().folder.name)
        st.caption(f"**{name}** · {caption}" if caption else f"**{name}**", width="stretch")


def empty_state(message: str, next_page: str | None = None, label: str = "") -> None:
    """Say why there is nothing to show, and link to the page where that changes."""
    with st.container(border=True, horizontal_alignment="center"):
        st.space("small")
        st.markdown(message, text_alignment="center")
        if next_page is not None:
            label = label or f"Go to {next_page.capitalize()}"
            if st.button(label, type="primary", icon=navigation.PAGES[next_page]):
                go_to(next_page)
        st.space("small")


def needs_labels(message: str) -> None:
    """An empty state that leads to the editor, or to the Data page if there is nothing to label."""
    empty_state(message, "annotate" if count_images(current_project()) else "data")


def tile_grid(columns: int, min_column_width: int) -> DeltaGenerator:
    """A page's grid of thumbnails, without the toolbar that would cover the controls above each."""
    st.html("<style>.st-key-tiles [data-testid=stElementToolbar] { display: none }</style>")
    return st.container(key="tiles").grid(columns, min_column_width=min_column_width)


def open_tab(views: Mapping[str, Callable[[], None]], key: str) -> None:
    """Tabs, of which only the open one is computed."""
    tabs = st.tabs(list(views), key=key, on_change="rerun")
    for tab, show in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab, messages():
                show()


def page_link(name: str, label: str) -> None:
    """A link to the next step. Unlike a button, it works in a message that is shown only once."""
    query = {"project": st.session_state["project"]}
    st.page_link(navigation.page(name), label=label, query_params=query)


def editor_button(image_id: int, key: str) -> None:
    """The small button beside a thumbnail that opens it in the editor."""
    if st.button("Edit", key=key, type="tertiary", icon=":material/edit:", size="small"):
        open_in_editor(image_id)


def page_start(total: int, size: int, key: str) -> int:
    """Page buttons, where one page is not enough. Returns the index of the first item shown."""
    pages = -(-total // size)
    return (st.pagination(pages, key=f"{key} of {pages} pages") - 1) * size if pages > 1 else 0


def paged(items: Sequence[Item], size: int, key: str) -> Sequence[Item]:
    start = page_start(len(items), size, key)
    return items[start : start + size]


def legend(colors: Mapping[str, str]) -> str:
    """Markdown that names the colors of an overlay."""
    dots = (f':color[●]{{foreground="{color}"}} {name}' for name, color in colors.items())
    return " &ensp; ".join(dots)


def chart(figure: go.Figure, key: str | None = None) -> None:
    hidden = ["lasso2d", "select2d", "autoScale2d", "sendChartToCloud"]
    config = {"displaylogo": False, "showSendToCloud": False, "modeBarButtonsToRemove": hidden}
    st.plotly_chart(figure, key=key, config=config)


def problem_list(problems: Sequence[Problem], title: str) -> None:
    """What was set aside, each with its cause."""
    if not problems:
        return
    label = f"{title} ({len(problems):,})"
    with st.expander(label, expanded=len(problems) <= 5, icon=":material/warning:"):
        lines = "\n".join(map(str, problems[:_MOST_LINES]))
        st.container(height=240 if len(problems) > 8 else "content", border=False).text(lines)
        if len(problems) > _MOST_LINES:
            whole = "\n".join(map(str, problems))
            label = f"Download all {counted(len(problems), 'line')}"
            st.download_button(label, whole, "problems.txt", on_click="ignore", key=f"all {title}")


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Progress of work that the page waits for. Long work belongs in a job."""
    bar = st.progress(0.0, title)
    shown_at = 0.0

    def report(done: float, step: str) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > _SECONDS_BETWEEN_UPDATES:
            shown_at = time.monotonic()
            bar.progress(min(max(done, 0.0), 1.0), f"{title} · {text(step)}")

    try:
        yield report
    finally:
        bar.empty()
