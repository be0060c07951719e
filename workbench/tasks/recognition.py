"""Recognition experiments: what to run, running it on a project, and the stored runs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from shapewright.db.models import get_model
from shapewright.db.project import Project
from shapewright.db.runs import Run, add_run
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.model import Model
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.formats.model_file import read_model_file, write_model_file
from shapewright.engine.recognition.eigenfaces import Eigenfaces
from shapewright.engine.recognition.experiment import Experiment, Outcome, run_experiment
from shapewright.engine.recognition.measures import NO_ANSWER, Measures
from shapewright.engine.recognition.normalization import NORMALIZATIONS
from shapewright.engine.recognition.overview import Overview, overview_of
from shapewright.engine.recognition.pipeline import Pipeline
from shapewright.engine.recognition.protocols import FOLDS, plan_folds
from shapewright.engine.recognition.recognizer import RECORD_KINDS
from shapewright.engine.records import Array, Problem, Progress, Scheme, part_of
from shapewright.engine.shape.wireframe_fit import Rig
from shapewright.workbench.tasks.normalization_rig import project_rig
from shapewright.workbench.tasks.recognition_sources import Gathered, gather, project_samples
from shapewright.workbench.tasks.training import open_model
from shapewright.workbench.tasks.wording import counted

PROBLEM_TITLES = {
    "failed": "Without a face, and a miss if tested",
    "untested": "Not tested",
    "unlabelled": "Left out",
    "notes": "Notes on landmarks",
}
LEAK_WARNING = (
    "A leaking protocol learns from and tests on photos of one session, so its accuracy is higher "
    "than new sessions will give."
)

Landmarks = str | int
"""`labels`, `starter`, or the id of one of the project's models."""


@dataclass(frozen=True, eq=False)
class Report:
    """What a run stores beside its JSON."""

    experiment: Experiment
    scheme: Scheme
    points: Array
    """`(photos, n, 2)`, NaN for a photo without a face."""
    person_of: tuple[str, ...]
    rig: Rig | None
    overviews: tuple[Overview, ...]


def recommended(scheme: Scheme) -> Pipeline:
    """Other objects have no 3D head, and need not look alike in a mirror."""
    return Pipeline() if scheme.is_face else Pipeline("2d", mirrored=False)


def pipelines_for(
    scheme: Scheme, normalizations: Sequence[str], classifiers: Sequence[str], **options: Any
) -> list[Pipeline]:
    """Every pair. Nothing chosen means every normalization, or the recommended classifier."""
    usual = recommended(scheme)
    options = {name: value for name, value in options.items() if value is not None}
    options["mirrored"] = usual.mirrored and options.get("mirrored", True)
    every = [name for name in NORMALIZATIONS if scheme.is_face or name != "3d"]
    pairs = product(normalizations or every, classifiers or [usual.classifier])
    chosen = [Pipeline(*pair, **options) for pair in pairs]
    return [
        each if each.normalization == "2d" else replace(each, warp=usual.warp) for each in chosen
    ]


def summarize(experiment: Experiment, gathered: Gathered) -> dict[str, Any]:
    """The result as JSON."""
    problems = {
        "failed": experiment.failed,
        "untested": experiment.untested,
        "unlabelled": gathered.unlabelled,
        "notes": gathered.notes,
    }
    return {
        "rows": [_row(outcome, gathered.scheme) for outcome in experiment.outcomes],
        "protocol": experiment.protocol,
        "leaks": experiment.leaks,
        "people": len(experiment.people),
        "photos": len(experiment.names),
        "tested": len(experiment.tested),
        "fitted": gathered.n_fitted,
        **{kind: [asdict(problem) for problem in each] for kind, each in problems.items()},
    }


def describe(summary: Mapping[str, Any]) -> str:
    fitted = f" A model placed the landmarks of {summary['fitted']:,}." if summary["fitted"] else ""
    return (
        f"{summary['tested']:,} of {counted(summary['photos'], 'photo')} of {summary['people']:,} "
        f"people tested, with {summary['protocol']}.{fitted}"
    )


def recognize_project(
    project: Project,
    progress: Progress,
    normalizations: Sequence[str] = (),
    classifiers: Sequence[str] = (),
    protocol: str = "sessions",
    folds: int = FOLDS,
    landmarks: Landmarks = "labels",
    seed: int = 0,
    name: str = "",
    **options: Any,
) -> dict[str, Any]:
    """Run an experiment on the project's photos, and store it. `options` are a pipeline's."""
    samples, ids = project_samples(project)
    gathered = gather(samples, landmark_model(project, landmarks), part_of(progress, 0, 0.15))
    photos, scheme = gathered.photos, gathered.scheme
    pipelines = pipelines_for(scheme, normalizations, classifiers, **options)
    kinds = {pipeline.normalization: pipeline for pipeline in pipelines}
    rig = project_rig(project, scheme, gathered.samples) if "3d" in kinds else None
    plan = plan_folds(photos, protocol, folds, seed)
    experiment = run_experiment(photos, pipelines, plan, rig, seed, part_of(progress, 0.15, 0.9))
    progress(0.9, "Drawing the eigenfaces and the tree")
    overviews = tuple(overview_of(photos, pipeline, rig, seed) for pipeline in kinds.values())
    absent = np.full((scheme.n_points, 2), np.nan)
    points = np.array([absent if photo.points is None else photo.points for photo in photos], "f4")
    report = Report(experiment, scheme, points, tuple(p.person for p in photos), rig, overviews)
    inputs = [ids[photo.name] for photo in photos]
    run = add_run(
        project,
        "recognize",
        settings={"protocol": protocol, "folds": folds, "landmarks": landmarks},
        seed=seed,
        inputs=inputs if landmarks == "labels" else [(image, None) for image, _ in inputs],
        result=summarize(experiment, gathered),
        file=keep_record(project, "results", report),
        name=name.strip(),
    )
    return {"run_id": run.id}


def landmark_model(project: Project, landmarks: Landmarks) -> Model | None:
    if isinstance(landmarks, str):
        return starter_model() if landmarks == "starter" else None
    if (record := get_model(project, landmarks)) is None:
        raise ShapewrightError("The model that fitted these photos was removed. Run again.")
    return open_model(record)


def keep_record(project: Project, kind: str, record: object) -> str:
    with TemporaryDirectory() as folder:
        write_model_file(path := Path(folder) / "record.npz", record)
        return project.keep_file(kind, path.read_bytes(), ".npz")


def report_of(run: Run) -> Report:
    if run.path is None or not run.path.is_file():
        raise ShapewrightError("This run's file is missing from the project's folder. Run again.")
    return _load(run.path)


@lru_cache(maxsize=4)
def _load(path: Path) -> Report:
    kinds = (Report, Experiment, Outcome, Measures, Problem, Overview, Eigenfaces)
    return read_model_file(path, (*RECORD_KINDS, *kinds))


def _row(outcome: Outcome, scheme: Scheme) -> dict[str, Any]:
    measures = outcome.measures
    return asdict(outcome.pipeline) | {
        "title": outcome.pipeline.title,
        "default": outcome.pipeline == recommended(scheme),
        "accuracy": measures.accuracy,
        "interval": list(measures.interval),
        "errors": int((~measures.right).sum()),
        "failed_fits": int((measures.answer == NO_ANSWER).sum()),
        "rank_5": float(measures.rank_curve()[:5][-1]),
        "equal_error_rate": measures.equal_error_rate,
    }
