"""Training on a project's accepted labels, and keeping its models."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from shapewright.db import models
from shapewright.db.jobs import Job
from shapewright.db.labels import Label, accepted_labels
from shapewright.db.models import ModelRecord
from shapewright.db.project import Project
from shapewright.db.runs import add_run
from shapewright.db.schemes import current_scheme
from shapewright.engine import load_model
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.evaluation import evaluate
from shapewright.engine.fitting.model import Model, Training
from shapewright.engine.records import Problem, Progress, part_of
from shapewright.engine.training import MIN_IMAGES, train_and_validate
from shapewright.workbench.tasks import jobs
from shapewright.workbench.tasks.held_out import HeldOut, mean_of_present
from shapewright.workbench.tasks.wording import counted

_AUTOMATIC_MODELS_KEPT = 2
_SHARE_OF_TESTING = 0.1


def start_training(project: Project, *, automatic: bool = False, **settings: Any) -> Job:
    """Train in the background. A person's request takes over from an automatic training."""
    running = jobs.running_job(project, "train")
    if running and running.arguments.get("automatic") and not automatic:
        jobs.cancel_job(project, running.id)
    return jobs.start_job(project, "train", automatic=automatic, **settings)


def train_project(
    project: Project,
    progress: Progress,
    method: str = "cascade",
    preset: str = "default",
    seed: int = 0,
    automatic: bool = False,
    name: str = "",
) -> dict[str, Any]:
    """Train on the accepted labels outside the test split, and make that model the current one."""
    began = time.monotonic()
    progress(0.0, "Reading the labels")
    with project.read():
        stored = current_scheme(project)
        labels, problems = _with_images(accepted_labels(project))
    learned = [label for label in labels if label.sample.split != "test"]
    tested = [label for label in labels if label.sample.split == "test"]
    if stored is None or not learned:
        raise ShapewrightError(too_few_labels(0))
    share = 1 - _SHARE_OF_TESTING if tested else 1.0
    samples = [label.sample for label in learned]
    training = train_and_validate(samples, method, preset, seed, part_of(progress, 0, share))
    held_out = _held_out(training, learned, tested, problems, part_of(progress, share, 1))
    progress(1.0, "Saving the model")
    summary = asdict(training.model.summary) | _test_summary(held_out)
    summary["seconds"] = time.monotonic() - began
    model_file = project.keep_file("models", _file_of(training.model), ".npz")
    results_file = project.keep_file("results", held_out.to_bytes(), ".npz")
    # The files are whole before any row refers to them.
    with project.write():
        run = add_run(
            project,
            "train",
            settings={"method": method, "preset": preset, "scheme_id": stored.id},
            seed=seed,
            inputs=[(label.image_id, label.revision_id) for label in labels],
            result={"problems": [asdict(problem) for problem in problems]},
            file=results_file,
        )
        record = models.add_model(
            project,
            name.strip() or f"{'Automatic' if automatic else 'Model'} {run.id}",
            model_file,
            summary=summary,
            point_ids=stored.point_ids,
            automatic=automatic,
            run_id=run.id,
        )
        models.make_current(project, record.id)
    _prune_automatic_models(project)
    return {"model_id": record.id}


def too_few_labels(count: int) -> str:
    return (
        f"Training needs at least {MIN_IMAGES} labelled images outside the test split, and this "
        f"project has {count}. Label {counted(MIN_IMAGES - count, 'more image')}, or import some."
    )


def open_model(record: ModelRecord) -> Model:
    """The model behind a row, loaded once for all pages and tabs."""
    return _load(record.path)


@lru_cache(maxsize=4)
def _load(path: Path) -> Model:
    return load_model(path)


def _with_images(labels: Sequence[Label]) -> tuple[list[Label], list[Problem]]:
    kept, problems = [], []
    for label in labels:
        if label.sample.path is not None and label.sample.path.is_file():
            kept.append(label)
        else:
            cause = "Its file is missing from the project's folder. Import the image again."
            problems.append(Problem(label.sample.name, cause))
    return kept, problems


def _held_out(
    training: Training,
    learned: Sequence[Label],
    tested: Sequence[Label],
    problems: list[Problem],
    progress: Progress,
) -> HeldOut:
    fitted = [(learned[index], fit) for index, fit in sorted(training.held_out.items())]
    if tested:
        evaluation = evaluate(training.model, [label.sample for label in tested], progress)
        problems += evaluation.problems
        pairs = zip(tested, evaluation.fits, strict=True)
        fitted += [(label, fit) for label, fit in pairs if fit is not None]
    labels, fits = [label for label, _ in fitted], [fit for _, fit in fitted]
    return HeldOut.gather(labels, fits, training.model.scheme)


def _test_summary(held_out: HeldOut) -> dict[str, Any]:
    errors = held_out.object_errors[held_out.in_test]
    error = float(mean_of_present(errors)) if np.isfinite(errors).any() else None
    return {"n_test": len(errors), "test_error": error}


def _file_of(model: Model) -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "model.npz"
        model.save(path)
        return path.read_bytes()


def _prune_automatic_models(project: Project) -> None:
    automatic = [record for record in models.list_models(project) if record.automatic]
    for record in automatic[_AUTOMATIC_MODELS_KEPT:]:
        if not record.current:
            models.prune_model(project, record)
