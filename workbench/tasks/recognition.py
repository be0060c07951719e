"""Recognition experiments: what to run, running it on a project, and the stored runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
from shapewright.engine.recognition.measures import Measures
from shapewright.engine.recognition.normalization import NORMALIZATIONS
from shapewright.engine.recognition.overview import Overview, overview_of
from shapewright.engine.recognition.pipeline import Pipeline, recommended
from shapewright.engine.recognition.protocols import FOLDS, plan_folds
from shapewright.engine.recognition.recognizer import RECORD_KINDS
from shapewright.engine.records import Array, Problem, Progress, Scheme, part_of
from shapewright.engine.shape.wireframe_fit import Rig
from shapewright.workbench.tasks.normalization_rig import project_rig
from shapewright.workbench.tasks.recognition_sources import gather, project_samples
from shapewright.workbench.tasks.recognition_tables import summarize
from shapewright.workbench.tasks.training import open_model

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
