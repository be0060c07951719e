"""The Recognize page: run an experiment, compare the stored runs, and look into one result."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from shapewright.db.images import count_images, count_people
from shapewright.db.models import list_models
from shapewright.db.project import Project
from shapewright.db.runs import Run, list_runs
from shapewright.db.schemes import current_scheme
from shapewright.engine.color.spaces import SPACE_LABELS
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.recognition.classifiers import CLASSIFIERS, EIGENFACES, TREE_EIGENFACES
from shapewright.engine.recognition.features import FEATURES
from shapewright.engine.recognition.normalization import NORMALIZATIONS
from shapewright.engine.recognition.pipeline import MAX_EIGENFACES, Pipeline, paper_pipeline
from shapewright.engine.recognition.protocols import FOLDS, PROTOCOLS
from shapewright.engine.records import Problem
from shapewright.engine.shape.warp import WARP_LABELS
from shapewright.workbench.tasks import jobs
from shapewright.workbench.tasks import recognition_tables as tables
from shapewright.workbench.tasks.recognition import report_of
from shapewright.workbench.tasks.sample import start_example
from shapewright.workbench.tasks.wording import moment
from shapewright.workbench.views import kit, recognize_results, results
from shapewright.workbench.views.job_panel import job_panel
from shapewright.workbench.views.recognize_results import Result

_RUNS_COMPARED = 2
_USUAL = Pipeline()


def show() -> None:
    project = kit.current_project()
    kit.heading("Recognize", "Which normalization tells these people apart best?")
    runs = list_runs(project, "recognize")
    enough_people = count_people(project) >= 2
    if enough_people:
        start_example(project, "recognize")
        _controls(project)
    elif count_images(project):
        kit.empty_state("Recognition needs two people. Say who is in each photo.", "data")
    else:
        kit.empty_state("Add photos of a few people: one subfolder a person will do.", "data")
    job_panel(project, "recognize", "Experiment")
    results.undo_notice(project, "recognize")
    if runs:
        _runs(project, runs)
    elif enough_people:
        kit.empty_state(
            "An experiment measures how well these people are told apart after each "
            "normalization, on photos that were not learned from."
        )


def _controls(project: Project) -> None:
    stored = current_scheme(project)
    offered = [key for key in NORMALIZATIONS if key != "3d" or not stored or stored.scheme.is_face]
    busy = jobs.running_job(project, "recognize") is not None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        button = st.container(width="content")
        settings = {
            "normalizations": _several("Normalizations", NORMALIZATIONS, offered, offered),
            "classifiers": _several("Classifiers", CLASSIFIERS, CLASSIFIERS, [_USUAL.classifier]),
        }
        with st.popover("Settings", icon=":material/tune:"):
            settings |= _settings(project)
            paper = st.button(
                "Run the paper's pipeline",
                help="As in Riaz, Beetz and Radig: eigenfaces of gray pixels and a decision tree.",
                disabled=busy,
            )
    ready = settings["normalizations"] and settings["classifiers"] and not busy
    run = button.button(
        "Run the experiment", type="primary", icon=":material/play_arrow:", disabled=not ready
    )
    if paper:
        like = paper_pipeline(_USUAL.normalization)
        settings |= {name: getattr(like, name) for name in ("features", "color", "mirrored")}
        settings["classifiers"] = [like.classifier]
        settings["name"] = settings["name"] or "The paper's pipeline"
    if run or paper:
        jobs.start_job(project, "recognize", **settings)
        st.rerun()


def _several(label: str, titles: dict[str, str], offered: Any, usual: Sequence[str]) -> Any:
    return st.pills(
        label, list(offered), selection_mode="multi", default=usual, format_func=titles.__getitem__
    )


def _one(label: str, titles: dict[Any, str], **look: Any) -> Any:
    return st.selectbox(label, list(titles), format_func=titles.__getitem__, **look)


def _settings(project: Project) -> dict[str, Any]:
    sources: dict[Any, str] = {"labels": "Labels, else fitted", "starter": "The starter model"}
    sources |= {record.id: record.name for record in list_models(project)}
    seen = "A model of this project has seen these photos, so it does better here than on new ones."
    left, right = st.container(width=480).columns(2)
    with left:
        settings = {
            "protocol": _one("Protocol", PROTOCOLS),
            "features": _one("Features", FEATURES),
            "color": _one("Color space", SPACE_LABELS),
            "warp": _one("2D warp", WARP_LABELS),
            "landmarks": _one("Landmarks", sources, help=seen),
        }
    with right:
        usual = f"The tree takes {TREE_EIGENFACES}, the ridge none, and the others {EIGENFACES}."
        return settings | {
            "name": st.text_input("Name", placeholder="Optional"),
            "eigenfaces": st.number_input(
                "Eigenfaces", 1, MAX_EIGENFACES, None, placeholder="Automatic", help=usual
            ),
            "folds": st.number_input("Folds", 2, 100, FOLDS),
            "seed": st.number_input("Seed", 0, 2**31 - 1),
            "mirrored": st.checkbox("Also learn each face flipped", _USUAL.mirrored),
        }


def _runs(project: Project, runs: Sequence[Run]) -> None:
    by_id = {run.id: run for run in runs}
    bar = st.container(horizontal=True, vertical_alignment="center")
    bar.subheader("Results", anchor=False, width="content")
    ids = bar.multiselect(
        "Runs to compare",
        list(by_id),
        list(by_id)[:_RUNS_COMPARED],
        format_func=lambda run_id: _name(by_id[run_id]),
        label_visibility="collapsed",
        placeholder="Choose runs to compare",
    )
    if not (chosen := {_name(by_id[run_id]): by_id[run_id] for run_id in ids}):
        return
    summaries = {name: run.result for name, run in chosen.items()}
    shown = tables.result_table(summaries)
    with bar:
        results.table_downloads("recognition", shown, tables.number_table(summaries))
    for name, run in chosen.items():
        # Where a run's file is lost, the tabs below say so.
        with suppress(ShapewrightError):
            if words := tables.verdict(report_of(run).experiment):
                results.verdict(f"{name}: {words}" if len(chosen) > 1 else words)
    results.table(shown)
    if any(summary["leaks"] for summary in summaries.values()):
        st.warning(tables.LEAK_WARNING, icon=":material/warning:")
    _details(project, chosen)


def _details(project: Project, runs: Mapping[str, Run]) -> None:
    compared = {
        (f"{name} · {row['title']}" if len(runs) > 1 else row["title"]): Result(run, index)
        for name, run in runs.items()
        for index, row in enumerate(run.result["rows"])
    }
    first = next(iter(runs.values())).result["rows"]
    usual = next((index for index, row in enumerate(first) if row["default"]), len(first) - 1)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown("**Look into**", width="content")
        name = st.selectbox(
            "Result", list(compared), usual, label_visibility="collapsed", width=460
        )
        run = compared[name].run
        st.caption(f"{tables.describe(run.result)} {moment(run.created_at)}", width="stretch")
        results.remove_button(project, run, _name(run), "Remove run")
    recognize_results.show(project, compared, compared[name])
    for kind, title in tables.PROBLEM_TITLES.items():
        kit.problem_list([Problem(**fields) for fields in run.result[kind]], title)


def _name(run: Run) -> str:
    return f"{run.name} ({run.id})" if run.name else f"Run {run.id}"
