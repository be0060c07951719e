"""The Recognize page: run an experiment, compare the stored runs, and look into one result."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from shapewright.db.images import count_images, count_people
from shapewright.db.models import list_models
from shapewright.db.project import Project
from shapewright.db.runs import Run, list_runs, remove_run, restore_run
from shapewright.db.schemes import current_scheme
from shapewright.engine.color.spaces import SPACE_LABELS
from shapewright.engine.recognition.classifiers import CLASSIFIERS
from shapewright.engine.recognition.features import FEATURES
from shapewright.engine.recognition.normalization import NORMALIZATIONS
from shapewright.engine.recognition.pipeline import MAX_EIGENFACES, Pipeline
from shapewright.engine.recognition.protocols import FOLDS, PROTOCOLS
from shapewright.engine.records import Problem
from shapewright.engine.shape.warp import WARP_LABELS
from shapewright.workbench.tasks import jobs, recognition
from shapewright.workbench.tasks.wording import moment
from shapewright.workbench.views import kit, recognize_results
from shapewright.workbench.views.job_panel import job_panel
from shapewright.workbench.views.recognize_results import Result

_RUNS_COMPARED = 2
_USUAL = Pipeline()


def show() -> None:
    project = kit.current_project()
    kit.heading("Recognize")
    runs = list_runs(project, "recognize")
    enough_people = count_people(project) >= 2
    if enough_people:
        _controls(project)
    elif count_images(project):
        kit.empty_state("Recognition needs two people. Say who is in each photo.", "data")
    else:
        kit.empty_state("Add photos of a few people: one subfolder a person will do.", "data")
    job_panel(project, "recognize", "Experiment")
    if removed := st.session_state.pop("run removed", None):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(f"Removed {kit.text(_name(removed))}.")
            st.button("Undo", on_click=restore_run, args=(project, removed.id))
    if runs:
        _runs(project, runs)
    elif enough_people:
        kit.empty_state(
            "Run an experiment to see how well these people are told apart after each "
            "normalization, on photos that were not learned from."
        )


def _controls(project: Project) -> None:
    stored = current_scheme(project)
    offered = [key for key in NORMALIZATIONS if key != "3d" or not stored or stored.scheme.is_face]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        settings = {
            "normalizations": _several("Normalizations", NORMALIZATIONS, offered, offered),
            "classifiers": _several("Classifiers", CLASSIFIERS, CLASSIFIERS, [_USUAL.classifier]),
        }
    with st.container(horizontal=True, vertical_alignment="center"):
        button = st.container(width="content")
        settings["protocol"] = _one("Protocol", PROTOCOLS, label_visibility="collapsed", width=260)
        with st.popover("Settings", icon=":material/tune:"):
            settings |= _settings(project)
        paper = st.button(
            "Run the paper's pipeline",
            type="tertiary",
            help="Eigenfaces of gray pixels and a decision tree, under the chosen protocol.",
            disabled=(busy := jobs.running_job(project, "recognize") is not None),
        )
    ready = settings["normalizations"] and settings["classifiers"] and not busy
    run = button.button(
        "Run the experiment", type="primary", icon=":material/play_arrow:", disabled=not ready
    )
    if paper:
        settings |= {"classifiers": ["tree"], "features": "pixels", "color": "gray"}
        settings |= {"mirrored": False, "name": settings["name"] or "The paper's pipeline"}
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
            "features": _one("Features", FEATURES),
            "color": _one("Color space", SPACE_LABELS),
            "warp": _one("2D warp", WARP_LABELS),
            "landmarks": _one("Landmarks", sources, help=seen),
            "mirrored": st.checkbox("Also learn each face flipped", _USUAL.mirrored),
        }
    with right:
        usual = "The tree takes 50, and the others 200. The ridge uses none."
        return settings | {
            "name": st.text_input("Name", placeholder="Optional"),
            "eigenfaces": st.number_input(
                "Eigenfaces", 1, MAX_EIGENFACES, None, placeholder="Automatic", help=usual
            ),
            "folds": st.number_input("Folds", 2, 100, FOLDS),
            "seed": st.number_input("Seed", 0, 2**31 - 1),
        }


def _runs(project: Project, runs: Sequence[Run]) -> None:
    by_id = {run.id: run for run in runs}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader("Results", anchor=False, width="content")
        chosen = st.multiselect(
            "Runs to compare",
            list(by_id),
            list(by_id)[:_RUNS_COMPARED],
            format_func=lambda run_id: _name(by_id[run_id]),
            label_visibility="collapsed",
            placeholder="Choose runs to compare",
        )
    results = {
        f"{_name(by_id[run_id])} · {row['title']}": Result(by_id[run_id], index)
        for run_id in chosen
        for index, row in enumerate(by_id[run_id].result["rows"])
    }
    if not results:
        return
    _table(list(results.values()))
    if any(result.run.result["leaks"] for result in results.values()):
        st.warning(recognition.LEAK_WARNING, icon=":material/warning:")
    with st.container(horizontal=True, vertical_alignment="center"):
        first = [result.row for result in results.values() if result.run.id == chosen[0]]
        usual = next((index for index, row in enumerate(first) if row["default"]), len(first) - 1)
        name = st.selectbox("Result", list(results), usual, label_visibility="collapsed", width=420)
        run = results[name].run
        st.caption(f"{recognition.describe(run.result)} {moment(run.created_at)}", width="stretch")
        st.button("Remove run", type="tertiary", on_click=_remove, args=(project, run))
    for kind, title in recognition.PROBLEM_TITLES.items():
        kit.problem_list([Problem(**fields) for fields in run.result[kind]], title)
    recognize_results.show(project, results, results[name])


def _table(results: Sequence[Result]) -> None:
    rows = [
        {
            "Run": _name(result.run),
            "Pipeline": result.row["title"] + (" (recommended)" if result.row["default"] else ""),
            "Protocol": result.run.result["protocol"]
            + (", leaking" if result.run.result["leaks"] else ""),
            "Accuracy": 100 * result.row["accuracy"],
            "95% interval": "{:.1%} to {:.1%}".format(*result.row["interval"]),
            "Errors": f"{result.row['errors']:,} of {result.run.result['tested']:,}",
            "Equal error rate": 100 * result.row["equal_error_rate"],
        }
        for result in results
    ]
    columns = {
        "Accuracy": st.column_config.ProgressColumn(format="%.1f%%", min_value=0, max_value=100),
        "Equal error rate": st.column_config.NumberColumn(format="%.2f%%"),
    }
    st.dataframe(rows, hide_index=True, column_config=columns)


def _name(run: Run) -> str:
    return f"{run.name} ({run.id})" if run.name else f"Run {run.id}"


def _remove(project: Project, run: Run) -> None:
    remove_run(project, run.id)
    st.session_state["run removed"] = run
