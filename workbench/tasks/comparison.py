"""Running the color comparison on a project's labels, and keeping what it found."""

import io
from dataclasses import asdict, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from shapewright.db.images import ImageFilter, ImageRecord, list_images
from shapewright.db.jobs import Job
from shapewright.db.labels import accepted_labels
from shapewright.db.project import Project
from shapewright.db.runs import Run, add_run, inputs_of
from shapewright.engine.comparison import Comparison, compare_colors
from shapewright.engine.comparison.plan import VARIANTS, Plan
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.appearance.portrait import Portrait
from shapewright.engine.records import Array, Image, Points, Problem, Progress, Scheme
from shapewright.workbench.tasks import jobs
from shapewright.workbench.tasks.training import with_images

KIND = "compare-color"


def start_comparison(project: Project, plan: Plan) -> Job:
    return jobs.start_job(project, KIND, **asdict(plan))


def compare_project(project: Project, progress: Progress, **settings: Any) -> dict[str, Any]:
    """Compare on the project's accepted labels, and store the outcome as a run."""
    plan = Plan(**settings)
    labels, missing = with_images(accepted_labels(project))
    comparison = compare_colors([label.sample for label in labels], plan, progress)
    data = io.BytesIO()
    values = {field.name: getattr(comparison, field.name) for field in fields(comparison)}
    arrays: dict[str, Any] = {name: v for name, v in values.items() if isinstance(v, np.ndarray)}
    np.savez(data, **arrays)
    run = add_run(
        project,
        KIND,
        settings=asdict(plan),
        seed=plan.seed,
        inputs=[(label.image_id, label.revision_id) for label in labels],
        result={
            "scheme": comparison.scheme.to_json(),
            "on_test_split": comparison.on_test_split,
            "problems": [asdict(problem) for problem in (*missing, *comparison.problems)],
        },
        file=project.keep_file("results", data.getvalue(), ".npz"),
    )
    return {"run_id": run.id}


def open_comparison(run: Run) -> Comparison:
    """Its `positions` count among the run's inputs."""
    if run.path is None or not run.path.is_file():
        raise ShapewrightError(
            "This comparison's results are missing from the project's folder. Run it again."
        )
    return Comparison(
        plan=Plan(**run.settings),
        scheme=Scheme.from_json(run.result["scheme"]),
        on_test_split=run.result["on_test_split"],
        problems=tuple(Problem(**problem) for problem in run.result["problems"]),
        **_arrays(run.path),
    )


def tested_images(project: Project, run: Run, comparison: Comparison) -> dict[int, ImageRecord]:
    """By row of the comparison, without those that have been removed since."""
    read = inputs_of(project, run.id)
    ids = [read[position][0] for position in comparison.positions]
    images = {image.id: image for image in list_images(project, ImageFilter(ids=ids))}
    return {row: images[image_id] for row, image_id in enumerate(ids) if image_id in images}


def most_telling_light(comparison: Comparison) -> int:
    """The one in which the fitters differ most."""
    return int(np.ptp(comparison.errors.mean(axis=0), axis=0).argmax())


def adapted_template(comparison: Comparison, variant: str, photo: Image, points: Points) -> Image:
    """The template as this variant colors it for the object at `points` (Figure 4a), as RGBA."""
    portrait = Portrait(comparison.reference, comparison.template, np.zeros(0, np.int8))
    return portrait.adapted(VARIANTS[variant].coloring, photo, points)


@lru_cache(maxsize=2)
def _arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as arrays:
        return dict(arrays)
