"""What the experiments' pages share: stored runs, and tables and figures to take away."""

from collections.abc import Callable, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from shapewright.db.project import Project
from shapewright.db.runs import Run, remove_run, restore_run
from shapewright.workbench.tasks.result_tables import ResultTable
from shapewright.workbench.views import kit

_PRINT_WIDTH, _LEAST_PRINT_HEIGHT = 640, 380
_PRINT_SCALES = {"svg": 1, "png": 4}
_PRINT_LOOK = {
    "template": "simple_white",
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "font": {"family": "Arial, Helvetica, sans-serif", "size": 14, "color": "black"},
    "margin": {"t": 40, "r": 24},
    "modebar": {"bgcolor": "white", "color": "black"},
}


def choose_run(runs: Sequence[Run], label: str, describe: Callable[[Run], str], **look: Any) -> Run:
    by_id = {run.id: run for run in runs}
    names = {run.id: describe(run) for run in runs}
    return by_id[
        st.selectbox(
            label, list(names), format_func=names.__getitem__, label_visibility="collapsed", **look
        )
    ]


def remove_button(project: Project, run: Run, name: str, label: str = "Remove") -> None:
    """Once it is clicked, `undo_notice` offers the run back."""

    def remove() -> None:
        remove_run(project, run.id)
        st.session_state[f"removed {run.kind}"] = run.id, name

    st.button(label, type="tertiary", on_click=remove)


def undo_notice(project: Project, kind: str) -> None:
    if removed := st.session_state.pop(f"removed {kind}", None):
        run_id, name = removed
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(f"Removed {kit.text(name)}.")
            st.button("Undo", on_click=restore_run, args=(project, run_id))


def verdict(words: str) -> None:
    if words:
        st.markdown(f":material/flag: {kit.text(words)}")


def table(shown: ResultTable) -> None:
    columns = zip(shown.header, zip(*shown.cells(), strict=True), strict=True)
    cells = {kit.text(title): [kit.text(cell) for cell in column] for title, column in columns}
    st.table(cells, border="horizontal", hide_index=True)


def table_downloads(stem: str, shown: ResultTable, numbers: ResultTable | None = None) -> None:
    """LaTeX of the table as it is shown, and CSV of its `numbers`."""
    files = {"CSV": ((numbers or shown).csv(), ".csv"), "LaTeX": (shown.latex().encode(), ".tex")}
    for label, (data, suffix) in files.items():
        name = stem + suffix
        st.download_button(
            label, data, name, key=name, on_click="ignore", icon=":material/download:"
        )


def figure(plot: go.Figure, title: str, stem: str, wide: bool = False) -> None:
    """A chart under its title, and a button that saves it for print."""
    with st.container(gap=None):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(title, width="stretch")
            save = st.button(
                "Save figure",
                key=f"save {stem}",
                type="tertiary",
                icon=":material/download:",
                size="small",
            )
        kit.chart(plot, stem)
    if save:
        dialog = st.dialog("Save the figure", width="large" if wide else "medium")
        dialog(_for_print)(plot, stem, _PRINT_WIDTH * (2 if wide else 1))


def _for_print(plot: go.Figure, stem: str, width: int) -> None:
    """Only the browser can turn a plot into a file, and it saves what it shows."""
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = st.segmented_control(
            "Format",
            list(_PRINT_SCALES),
            default="svg",
            required=True,
            format_func=str.upper,
            label_visibility="collapsed",
        )
        st.markdown("Click the camera :material/photo_camera: at the top right of the figure.")
    size = {"width": width, "height": max(plot.layout.height, _LEAST_PRINT_HEIGHT)}
    file = {"format": kind, "filename": stem, "scale": _PRINT_SCALES[kind], **size}
    config = {
        "displayModeBar": True,
        "displaylogo": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": file,
    }
    printed = go.Figure(plot).update_layout(_PRINT_LOOK, height=size["height"])
    st.plotly_chart(printed, theme=None, config=config, key=f"{stem} as {kind}")
