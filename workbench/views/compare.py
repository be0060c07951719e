"""The Compare page: what adapting the template's colors gains, on the project's own photos."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from shapewright.db.images import ImageFilter, count_images
from shapewright.db.project import Project
from shapewright.db.runs import Run, list_runs
from shapewright.engine.color import ILLUMINANTS
from shapewright.engine.comparison import Comparison
from shapewright.engine.comparison.plan import TEXTURE_METHODS, VARIANTS, Plan
from shapewright.engine.comparison.summary import lightings
from shapewright.engine.shape.warp import WARP_LABELS
from shapewright.engine.training import MIN_IMAGES
from shapewright.workbench.figures.comparison import error_bars, error_curves
from shapewright.workbench.tasks import comparison_tables as tables
from shapewright.workbench.tasks import jobs
from shapewright.workbench.tasks.comparison import KIND, open_comparison, start_comparison
from shapewright.workbench.tasks.sample import start_example
from shapewright.workbench.tasks.training import too_few_labels
from shapewright.workbench.tasks.wording import counted, moment
from shapewright.workbench.views import compare_photo, kit, results
from shapewright.workbench.views.job_panel import job_panel

_INTRODUCTION = (
    "Does a texture template fit better once its colors follow the photo? This trains the same "
    "fitter with each kind of color transfer, and tests it on your photos as taken and under "
    "simulated lights with the wrong white balance."
)
_METHODS_HELP = "template matches one fixed texture. aam adds edges and modes of the texture."


def show() -> None:
    project = kit.current_project()
    kit.heading("Compare", "Which color space fits these photos best?")
    labelled = count_images(project, ImageFilter("labelled"))
    learned = labelled - count_images(project, ImageFilter("labelled", split="test"))
    runs = list_runs(project, KIND)
    if learned < MIN_IMAGES and not runs:
        message = f"A comparison trains a model for each color space. {too_few_labels(learned)}"
        kit.empty_state(message, "annotate" if count_images(project) else "data")
        return
    start_example(project, KIND)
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
    results.undo_notice(project, KIND)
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
            "method": st.selectbox("Method", list(TEXTURE_METHODS), help=_METHODS_HELP),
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
    run = results.choose_run(runs, "Comparison", _describe, width=400)
    results.remove_button(project, run, f"run {run.id}")
    return run


def _describe(run: Run) -> str:
    variants = counted(len(run.settings["variants"]), "variant")
    return f"Run {run.id} · {run.settings['method']}, {variants} · {moment(run.created_at)}"


def _results(project: Project, run: Run, comparison: Comparison) -> None:
    views = {
        "Errors": lambda: _errors(comparison),
        "One photo": lambda: compare_photo.show(project, run, comparison),
        "By light and session": lambda: _breakdown(comparison),
    }
    kit.open_tab(views, "compare tab")
    kit.problem_list(comparison.problems, "Left out")


def _errors(comparison: Comparison) -> None:
    lights = list(lightings(comparison))
    with st.container(horizontal=True, vertical_alignment="center"):
        lighting = st.segmented_control(
            "Lighting",
            lights,
            default=lights[-1],
            required=True,
            format_func=lambda name: tables.lighting_label(name, comparison.plan),
            label_visibility="collapsed",
        )
        st.caption(tables.protocol(comparison), width="stretch")
        shown, stem = tables.paper_table(comparison, lighting), lighting.replace(" ", "-")
        results.table_downloads(f"color-comparison-{stem}", shown, tables.number_table(comparison))
    results.verdict(tables.verdict(comparison, lighting))
    results.table(shown)
    start = comparison.before[:, -1]
    means, curves = st.columns(2, gap="large")
    with means:
        plot = error_bars(tables.estimates_by_fitter(comparison, lighting), start.mean())
        results.figure(plot, "Mean error, with its 95% interval", f"mean-error-{stem}")
    with curves:
        plot = error_curves(tables.errors_by_fitter(comparison, lighting), start)
        results.figure(plot, "Cumulative error: higher is better", f"cumulative-error-{stem}")
    st.caption(kit.text(tables.legend(comparison)))


def _breakdown(comparison: Comparison) -> None:
    parts = {"light": tables.light_table(comparison), "session": tables.session_table(comparison)}
    for name, table in parts.items():
        if table is not None:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**Mean error by {name}**, in percent", width="stretch")
                results.table_downloads(f"color-comparison-by-{name}", table)
            results.table(table)
