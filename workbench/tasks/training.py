"""Training on a project's accepted labels, and keeping its models."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import is_zipfile

from shapewright.db import models
from shapewright.db.images import ImageFilter, count_images
from shapewright.db.jobs import Job
from shapewright.db.labels import Label, accepted_labels
from shapewright.db.models import ModelRecord
from shapewright.db.project import Project
from shapewright.db.runs import add_run, get_run
from shapewright.db.schemes import current_scheme
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.evaluation import evaluate
from shapewright.engine.fitting.model import Model
from shapewright.engine.records import Fit, Problem, Progress, Sample, part_of
from shapewright.engine.training import MIN_IMAGES, load_model, train_and_validate
from shapewright.workbench.tasks import jobs
from shapewright.workbench.tasks.held_out import HeldOut
from shapewright.workbench.tasks.wording import counted

_AUTOMATIC_MODELS_KEPT = 2
_SHARE_OF_TESTING = 0.1


@dataclass(frozen=True)
class Outcome:
    model: Model
    fits: Mapping[int, Fit]
    """By position in the samples: the held-out fits, and the fits to the test split."""
    n_test: int = 0
    test_error: float | None = None
    problems: tuple[Problem, ...] = ()


def start_training(project: Project, *, automatic: bool = False, **settings: Any) -> Job:
    """Train in the background. A person's request takes over from an automatic training."""
    running = jobs.running_job(project, "train")
    if running and running.arguments.get("automatic") and not automatic:
        jobs.cancel_job(project, running.id)
    return jobs.start_job(project, "train", automatic=automatic, **settings)


def train_with_test(
    samples: Sequence[Sample],
    progress: Progress,
    method: str,
    preset: str,
    seed: int,
    template_image: str | None = None,
    **options: Any,
) -> Outcome:
    """Train on the samples outside the test split, then fit those inside it."""
    learned = [index for index, sample in enumerate(samples) if sample.split != "test"]
    tested = [index for index, sample in enumerate(samples) if sample.split == "test"]
    if (count := len({samples[index].name for index in learned})) < MIN_IMAGES:
        raise ShapewrightError(too_few_labels(count))
    share = 1 - _SHARE_OF_TESTING if tested else 1.0
    chosen = [samples[index] for index in learned]
    if template_image is not None:
        options["template_sample"] = _position_of(template_image, chosen)
    learning = part_of(progress, 0, share)
    training = train_and_validate(chosen, method, preset, seed, learning, **options)
    fits = {learned[position]: fit for position, fit in training.held_out.items()}
    unused = training.problems
    if not tested:
        return Outcome(training.model, fits, problems=unused)
    try:
        test = evaluate(training.model, [samples[i] for i in tested], part_of(progress, share, 1))
    except ShapewrightError as error:
        return Outcome(training.model, fits, problems=(*unused, Problem("Test split", str(error))))
    index_of = {samples[index]: index for index in tested}
    fits |= {index_of[sample]: fit for sample, fit in zip(test.samples, test.fits, strict=True)}
    return Outcome(training.model, fits, len(test.fits), test.mean_error, unused + test.problems)


def train_project(
    project: Project,
    progress: Progress,
    method: str = "cascade",
    preset: str = "default",
    seed: int = 0,
    automatic: bool = False,
    name: str = "",
    **options: Any,
) -> dict[str, Any]:
    """Train on the project's accepted labels, and make that model the current one."""
    began = time.monotonic()
    progress(0.0, "Reading the labels")
    with project.read():
        stored = current_scheme(project)
        labels, problems = with_images(accepted_labels(project))
    if stored is None:
        raise ShapewrightError(too_few_labels(0))
    samples = [label.sample for label in labels]
    outcome = train_with_test(samples, progress, method, preset, seed, **options)
    progress(1.0, "Saving the model")
    summary = asdict(outcome.model.summary) | {
        "n_test": outcome.n_test,
        "test_error": outcome.test_error,
        "seconds": time.monotonic() - began,
    }
    # The files are whole before any row refers to them.
    model_file, results_file = _keep_files(project, outcome, labels)
    with project.write():
        run = add_run(
            project,
            "train",
            settings={"method": method, "preset": preset, "scheme_id": stored.id, **options},
            seed=seed,
            inputs=[(label.image_id, label.revision_id) for label in labels],
            result={"problems": [asdict(problem) for problem in (*problems, *outcome.problems)]},
            file=results_file,
        )
        numbered = f"{'Automatic' if automatic else 'Model'} {models.next_number(project)}"
        record = models.add_model(
            project,
            name.strip() or numbered,
            model_file,
            summary=summary,
            point_ids=stored.point_ids,
            automatic=automatic,
            run_id=run.id,
        )
        models.make_current(project, record.id)
    _prune_automatic_models(project)
    return {"model_id": record.id}


def count_training_images(project: Project) -> int:
    """Labelled images outside the test split. A group photo counts once, however many it shows."""
    tested = count_images(project, ImageFilter("labelled", split="test"))
    return count_images(project, ImageFilter("labelled")) - tested


def too_few_labels(count: int) -> str:
    return (
        f"Training needs at least {MIN_IMAGES} labelled images outside the test split, and has "
        f"{count}. Label or import {counted(MIN_IMAGES - count, 'more image')}."
    )


def check_model_path(path: Path) -> None:
    """Refuse, before the work of training, a path that holds something other than a model."""
    if path.is_dir() or (path.exists() and not is_zipfile(path)) or path.suffix.lower() == ".zip":
        raise ShapewrightError(f"{path} is no place for a model. Name a new file, like model.npz.")


def problems_of(project: Project, record: ModelRecord) -> list[Problem]:
    """The labels that this model's training had to set aside."""
    result = {} if record.run_id is None else get_run(project, record.run_id).result
    return [Problem(**fields) for fields in result.get("problems", ())]


def open_model(record: ModelRecord) -> Model:
    """The model behind a row, loaded once for all pages and tabs."""
    return _load(record.path)


@lru_cache(maxsize=4)
def _load(path: Path) -> Model:
    return load_model(path)


def with_images(labels: Sequence[Label]) -> tuple[list[Label], list[Problem]]:
    kept, problems = [], []
    for label in labels:
        if label.sample.path is not None and label.sample.path.is_file():
            kept.append(label)
        else:
            cause = "Its file is missing from the project's folder. Import the image again."
            problems.append(Problem(label.sample.name, cause))
    return kept, problems


def _position_of(image: str, samples: Sequence[Sample]) -> int:
    names = [sample.name.casefold() for sample in samples]
    for candidates in (names, [PurePosixPath(name).name for name in names]):
        if image.casefold() in candidates:
            return candidates.index(image.casefold())
    raise ShapewrightError(
        f"{image} cannot be the template: no labelled image outside the test split has that name. "
        f"Name one such as {samples[0].name}."
    )


def _keep_files(
    project: Project, outcome: Outcome, labels: Sequence[Label]
) -> tuple[str, str | None]:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "model.npz"
        outcome.model.save(path)
        model_file = project.keep_file("models", path.read_bytes(), ".npz")
    if not (rows := sorted(outcome.fits)):
        return model_file, None
    fitted, fits = [labels[row] for row in rows], [outcome.fits[row] for row in rows]
    held_out = HeldOut.gather(fitted, fits, outcome.model.scheme)
    return model_file, project.keep_file("results", held_out.to_bytes(), ".npz")


def _prune_automatic_models(project: Project) -> None:
    automatic = [record for record in models.list_models(project) if record.automatic]
    for record in automatic[_AUTOMATIC_MODELS_KEPT:]:
        if not record.current:
            models.prune_model(project, record)
