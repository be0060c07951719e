"""What an experiment hands on: a recognizer, and the photos' features."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from shapewright.db.images import ImageFilter, list_images
from shapewright.db.models import current_model
from shapewright.db.project import Project
from shapewright.db.runs import Run, add_run, get_run, inputs_of, list_runs
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import atomic_write
from shapewright.engine.fitting.model import Model
from shapewright.engine.fitting.starter import adapt_starter, starter_model
from shapewright.engine.formats.arff import write_arff
from shapewright.engine.formats.tables import write_table
from shapewright.engine.recognition.classifiers import TREE_EIGENFACES
from shapewright.engine.recognition.eigenfaces import learn_eigenfaces
from shapewright.engine.recognition.experiment import usable_faces
from shapewright.engine.recognition.photos import Photo, is_landmarked, read_photos
from shapewright.engine.recognition.pipeline import Pipeline, learn_encoder
from shapewright.engine.recognition.recognizer import Recognizer, load_recognizer, train_recognizer
from shapewright.engine.records import Progress, Sample, Scheme, part_of
from shapewright.engine.shape.wireframe_fit import Rig
from shapewright.workbench.tasks.recognition import keep_record, landmark_model, report_of
from shapewright.workbench.tasks.recognition_sources import Gathered
from shapewright.workbench.tasks.training import open_model

EXPORT_SUFFIXES = (".npz", ".arff", ".csv")
USAGE = """\
from shapewright.engine import read_image
from shapewright.engine.recognition.recognizer import load_recognizer

recognizer = load_recognizer("recognizer.npz")
answer = recognizer.identify(read_image("new.jpg"))
print(answer.person or "unknown", answer.candidates[:3])
"""


def model_for_new_photos(scheme: Scheme, samples: Sequence[Sample]) -> Model:
    """The starter, made to place the points that these samples have."""
    if not scheme.is_face:
        raise ShapewrightError(
            "These are not faces, so a recognizer needs a model of your own to place their "
            "landmarks. Train one, and run the experiment with it."
        )
    starter = starter_model()
    return starter if scheme.point_names == starter.scheme.point_names else adapt_starter(samples)


def feature_table(
    photos: Sequence[Photo], pipeline: Pipeline, rig: Rig | None, arff: bool, eigenfaces: bool
) -> bytes:
    """A row for each photo that has a face: its features, or its weights on their eigenfaces."""
    faces = usable_faces(photos)
    encoder = learn_encoder(pipeline, list(faces.values()), rig)
    values = encoder.encode(list(faces.values()), mirrored=False)[:, 0]
    if eigenfaces:
        values = learn_eigenfaces(values, pipeline.eigenfaces or TREE_EIGENFACES).weights(values)
    stem = "eigenface" if eigenfaces else pipeline.features.removesuffix("s")
    columns = [f"{stem}_{number + 1}" for number in range(values.shape[1])]
    rows = [photos[index] for index in faces]
    if arff:
        relation = f"{pipeline.normalization}-{pipeline.features}"
        return write_arff(relation, columns, values, [photo.person for photo in rows])
    return write_table(
        ["image", "person", "session", *columns],
        (
            [photo.name, photo.person, photo.session, *row.astype(float).round(6).tolist()]
            for photo, row in zip(rows, values, strict=True)
        ),
    )


def features_of_run(
    project: Project, run: Run, row: int, arff: bool, eigenfaces: bool, progress: Progress
) -> bytes:
    report, photos = report_of(run), read_photos(samples_of_run(project, run), None, progress)
    pipeline = report.experiment.outcomes[row].pipeline
    return feature_table(photos, pipeline, report.rig, arff, eigenfaces)


def export_file(
    path: Path,
    gathered: Gathered,
    pipeline: Pipeline,
    model: Model | None,
    rig: Rig | None,
    seed: int,
) -> None:
    """A recognizer or features, by the suffix. A number of eigenfaces asks for their weights."""
    photos, suffix = gathered.photos, path.suffix.lower()
    if suffix == ".npz":
        model = model or model_for_new_photos(gathered.scheme, gathered.samples)
        train_recognizer(photos, pipeline, model, rig, seed).save(path)
    else:
        weights = pipeline.eigenfaces is not None
        atomic_write(path, feature_table(photos, pipeline, rig, suffix == ".arff", weights))


def samples_of_run(project: Project, run: Run) -> list[Sample]:
    """The run's faces and people, without the images that have been removed since."""
    report, ids = report_of(run), [image_id for image_id, _ in inputs_of(project, run.id)]
    images = {image.id: image for image in list_images(project, ImageFilter(ids=ids))}
    samples = (
        Sample(image.path, points, report.scheme, image.name, person=person, session=image.session)
        for image_id, points, person in zip(
            ids, report.points.astype(float), report.person_of, strict=True
        )
        if (image := images.get(image_id))
    )
    return list(filter(is_landmarked, samples))


def build_recognizer(project: Project, progress: Progress, run_id: int, row: int) -> dict[str, Any]:
    """Learn one of a run's pipelines from all of its photos, and store the recognizer."""
    run = get_run(project, run_id)
    report, samples = report_of(run), samples_of_run(project, run)
    photos = read_photos(samples, None, part_of(progress, 0, 0.3))
    usable_faces(photos)
    model = landmark_model(project, run.settings["landmarks"]) or _own_model(project, report.scheme)
    model = model or model_for_new_photos(report.scheme, samples)
    outcome = report.experiment.outcomes[row]
    recognizer = train_recognizer(
        photos, outcome.pipeline, model, report.rig, run.seed, part_of(progress, 0.3, 1)
    )
    named = outcome.measures.right & (outcome.measures.top_score > recognizer.threshold)
    stored = add_run(
        project,
        "recognizer",
        settings={"run_id": run_id, "row": row},
        seed=run.seed,
        inputs=(),
        result={"named": float(np.mean(named))},
        file=keep_record(project, "models", recognizer),
    )
    return {"run_id": stored.id}


def stored_recognizer(project: Project, run: Run, row: int) -> Run | None:
    wanted = {"run_id": run.id, "row": row}
    built = (each for each in list_runs(project, "recognizer") if each.settings == wanted)
    return next((each for each in built if each.path and each.path.is_file()), None)


@lru_cache(maxsize=2)
def open_recognizer(path: Path) -> Recognizer:
    return load_recognizer(path)


def _own_model(project: Project, scheme: Scheme) -> Model | None:
    """For objects that the starter does not know."""
    record = None if scheme.is_face else current_model(project)
    model = open_model(record) if record else None
    return model if model and model.scheme.point_names == scheme.point_names else None
