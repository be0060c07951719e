"""The Compare page: what adapting the template's colors gains, on the project's own photos."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from shapewright.db.images import ImageFilter, count_images
from shapewright.db.project import Project
from shapewright.db.runs import Run, list_runs, remove_run, restore_run
from shapewright.engine.color import ILLUMINANTS
from shapewright.engine.comparison import Comparison
from shapewright.engine.comparison.plan import TEXTURE_METHODS, VARIANTS, Plan
from shapewright.engine.comparison.summary import lightings, summarize
from shapewright.engine.shape.warp import WARP_LABELS
from shapewright.engine.training import MIN_IMAGES
from shapewright.workbench.figures.comparison import error_bars, error_curves
from shapewright.workbench.tasks import comparison_tables as tables
from shapewright.workbench.tasks import jobs
from shapewright.workbench.tasks.comparison import KIND, open_comparison, start_comparison
from shapewright.workbench.tasks.result_tables import ResultTable
from shapewright.workbench.tasks.training import too_few_labels
from shapewright.workbench.tasks.wording import counted, moment
from shapewright.workbench.views import compare_photo, kit
from shapewright.workbench.views.job_panel import job_panel

_INTRODUCTION = (
    "Does a texture template fit better once its colors follow the photo? This trains the same "
    "fitter with each kind of color transfer, and tests it on your photos as taken and under "
    "simulated lights with the wrong white balance."
)


def show() -> None:
    project = kit.current_project()
    kit.heading("Compare", "Fitting with and without color adaptation")
    labelled = count_images(project, ImageFilter("labelled"))
    learned = labelled - count_images(project, ImageFilter("labelled", split="test"))
    runs = list_runs(project, KIND)
    if learned < MIN_IMAGES and not runs:
        kit.empty_state(too_few_labels(learned), "annotate" if count_images(project) else "data")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        start = st.container(width="content")
        plan = _settings()
        st.space("stretch")
        run = _choose_run(project, runs)
    busy = jobs.running_job(project, KIND) is not None
    if start.button(
        "Run the comparison", type="primary", icon=":material/play_arrow:", disabled=busy
    ):
        with kit.messages():
            start_comparison(project, Plan(**plan))
            st.rerun()
    job_panel(project, KIND, "Comparing")
    if removed := st.session_state.pop("comparison removed", None):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info("The comparison was removed.")
            st.button("Undo", on_click=restore_run, args=(project, removed))
    if run is None:
        kit.empty_state(_INTRODUCTION)
    else:
        _results(project, run, open_comparison(run))


def _settings() -> dict[str, Any]:
    usual = Plan()
    with st.popover("Settings", icon=":material/tune:"):
        variants = {name: variant.label for name, variant in VARIANTS.items()}
        lights = {name: light.label for name, light in ILLUMINANTS.items()}
        return {
            "variants": _several("Color transfer", variants, usual.variants),
            "warps": _several("Warps", WARP_LABELS, usual.warps),
            "illuminants": _several("Illuminants", lights, usual.illuminants),
            "method": st.selectbox("Method", list(TEXTURE_METHODS)),
            "seed": st.number_input("Seed", 0, 2**31 - 1, help="Same seed, same table."),
        }


def _several(title: str, labels: Mapping[str, str], usual: Sequence[str]) -> list[str]:
    chosen = st.pills(
        title,
        list(labels),
        selection_mode="multi",
        default=list(usual),
        format_func=labels.__getitem__,
        width=460,
    )
    return [name for name in labels if name in chosen]


def _choose_run(project: Project, runs: list[Run]) -> Run | None:
    if not runs:
        return None
    names = {
        run.id: f"{moment(run.created_at)} · {run.settings['method']}, "
        f"{counted(len(run.settings['variants']), 'variant')} · run {run.id}"
        for run in runs
    }
    chosen = st.selectbox(
        "Comparison",
        list(names),
        format_func=names.__getitem__,
        label_visibility="collapsed",
        width=400,
    )
    st.button("Remove", type="tertiary", on_click=_remove, args=(project, chosen))
    return next(run for run in runs if run.id == chosen)


def _remove(project: Project, run_id: int) -> None:
    remove_run(project, run_id)
    st.session_state["comparison removed"] = run_id


def _results(project: Project, run: Run, comparison: Comparison) -> None:
    titles = ["Errors", "One photo", "By light and session"]
    errors, photo, parts = st.tabs(titles, key="compare tab", on_change="rerun")
    if errors.open:
        with errors:
            _errors(comparison)
    elif photo.open:
        with photo, kit.messages():
            compare_photo.show(project, run, comparison)
    else:
        with parts:
            _breakdown(comparison)
    kit.problem_list(comparison.problems, "Left out")


def _errors(comparison: Comparison) -> None:
    plan, lights = comparison.plan, lightings(comparison)
    with st.container(horizontal=True, vertical_alignment="center"):
        lighting = st.segmented_control(
            "Lighting",
            list(lights),
            default=list(lights)[-1],
            required=True,
            format_func=lambda name: tables.lighting_label(name, plan),
            label_visibility="collapsed",
        )
        st.caption(tables.protocol(comparison), width="stretch")
        shown = tables.paper_table(comparison, lighting)
        _downloads("color-comparison", tables.number_table(comparison), shown)
    _table(shown)
    st.caption(kit.text(tables.legend(comparison)))
    labels = tables.fitter_labels(plan)
    rows = [row for row in summarize(comparison) if row.lighting == lighting]
    errors = comparison.after[:, :, list(lights[lighting]), -1]
    bars, curve = st.columns(2, gap="large")
    with bars:
        estimates = {label: row.after["error"] for label, row in zip(labels, rows, strict=True)}
        kit.chart(error_bars(estimates, rows[0].before["error"].mean))
    with curve:
        by_label = {label: errors[:, index].ravel() for index, label in enumerate(labels)}
        kit.chart(error_curves(by_label, comparison.before[:, -1]))


def _breakdown(comparison: Comparison) -> None:
    parts = {"light": tables.light_table(comparison), "session": tables.session_table(comparison)}
    for name, table in parts.items():
        if table is not None:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**Mean error by {name}**, in percent", width="stretch")
                _downloads(f"color-comparison-by-{name}", table, table)
            _table(table)


def _table(table: ResultTable) -> None:
    columns = zip(table.header, zip(*table.cells(), strict=True), strict=True)
    cells = {kit.text(title): [kit.text(cell) for cell in column] for title, column in columns}
    st.table(cells, border="horizontal", hide_index=True)


def _downloads(stem: str, numbers: ResultTable, shown: ResultTable) -> None:
    files = {"CSV": (numbers.csv(), ".csv"), "LaTeX": (shown.latex().encode(), ".tex")}
    for label, (data, suffix) in files.items():
        name = stem + suffix
        st.download_button(
            label, data, name, key=name, on_click="ignore", icon=":material/download:"
        )
