"""Running pipelines under a protocol. All that is learned is learned inside each fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.parallel import LOCAL, Executor
from shapewright.engine.recognition.measures import NO_ANSWER, Measures
from shapewright.engine.recognition.normalization import Face
from shapewright.engine.recognition.photos import Photo
from shapewright.engine.recognition.pipeline import Pipeline, learn_encoder, learn_people
from shapewright.engine.recognition.protocols import Plan
from shapewright.engine.records import Array, Problem, Progress, no_progress
from shapewright.engine.shape.wireframe_fit import Rig


@dataclass(frozen=True, eq=False)
class Outcome:
    pipeline: Pipeline
    measures: Measures
    lookalikes: Array
    """For each mistaken test photo, the most similar training photo of the answer; else −1."""


@dataclass(frozen=True, eq=False)
class Experiment:
    protocol: str
    leaks: bool
    people: tuple[str, ...]
    names: tuple[str, ...]
    """Of all photos."""
    tested: Array
    """The photo behind each entry of the measures."""
    outcomes: tuple[Outcome, ...]
    untested: tuple[Problem, ...]
    failed: tuple[Problem, ...]


def run_experiment(
    photos: Sequence[Photo],
    pipelines: Sequence[Pipeline],
    plan: Plan,
    rig: Rig | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
    executor: Executor = LOCAL,
) -> Experiment:
    """A test photo without a face counts as a miss."""
    people = np.unique([photo.person for photo in photos])
    tested = np.concatenate([test for _, test in plan.folds])
    sharing: dict[Pipeline, list[Pipeline]] = {}
    for pipeline in dict.fromkeys(pipelines):
        sharing.setdefault(replace(pipeline, classifier="ridge"), []).append(pipeline)
    # A threaded BLAS would round differently on each machine.
    with threadpool_limits(1, "blas"):
        work = partial(_run_group, photos, plan, rig, seed)
        groups = executor.grid(work, list(sharing.values()), progress)
    outcomes = {outcome.pipeline: outcome for group in groups for outcome in group}
    return Experiment(
        plan.title,
        plan.leaks,
        tuple(people.tolist()),
        tuple(photo.name for photo in photos),
        tested,
        tuple(outcomes[pipeline] for pipeline in dict.fromkeys(pipelines)),
        plan.untested,
        tuple(Problem(photo.name, photo.failure) for photo in photos if photo.face is None),
    )


def _run_group(
    photos: Sequence[Photo],
    plan: Plan,
    rig: Rig | None,
    seed: int,
    group: list[Pipeline],
    progress: Progress,
) -> list[Outcome]:
    """Pipelines that differ only in their classifier share their features."""
    people, truth = np.unique([photo.person for photo in photos], return_inverse=True)
    tested = np.concatenate([test for _, test in plan.folds])
    scores = np.full((len(group), len(photos), len(people)), np.nan, np.float32)
    lookalikes = np.full((len(group), len(photos)), NO_ANSWER)
    for number, fold in enumerate(_encoded_folds(photos, group[0], plan, rig, progress)):
        for row, pipeline in enumerate(group):
            done = (number + (row + 0.5) / len(group)) / len(plan.folds)
            progress(done, f"{pipeline.title}, fold {number + 1} of {len(plan.folds)}")
            _answer(fold, pipeline, truth, seed, scores[row], lookalikes[row])
    return [
        Outcome(pipeline, Measures.of(scores[row, tested], truth[tested]), lookalikes[row, tested])
        for row, pipeline in enumerate(group)
    ]


def usable_faces(photos: Sequence[Photo]) -> dict[int, Face]:
    """By position among the photos."""
    faces = {index: photo.face for index, photo in enumerate(photos) if photo.face is not None}
    if not faces:
        cause = f" {photos[0].name}: {photos[0].failure}" if photos else ""
        raise ShapewrightError(f"No photo has a usable face.{cause}")
    return faces


@dataclass(frozen=True, eq=False)
class _Fold:
    """The photos that have a face, and their features."""

    train: Array
    test: Array
    learned: Array
    probes: Array


def _encoded_folds(
    photos: Sequence[Photo], pipeline: Pipeline, plan: Plan, rig: Rig | None, progress: Progress
) -> Iterator[_Fold]:
    faces = usable_faces(photos)
    usable = np.array(list(faces))
    encoded = None
    for number, sides in enumerate(plan.folds):
        train, test = (np.flatnonzero(np.isin(usable, side)) for side in sides)
        if not len(train) or not len(test):
            continue
        if encoded is None or pipeline.learns_its_features:
            progress(number / len(plan.folds), f"{pipeline.title}, normalizing")
            encoder = learn_encoder(pipeline, [faces[index] for index in usable[train]], rig)
            encoded = encoder.encode(list(faces.values()), pipeline.mirrored)
        yield _Fold(usable[train], usable[test], encoded[train], encoded[test, 0])


def _answer(
    fold: _Fold, pipeline: Pipeline, truth: Array, seed: int, scores: Array, lookalikes: Array
) -> None:
    """Fill in the rows of this fold's test photos."""
    classifier, known = learn_people(pipeline, fold.learned, truth[fold.train], seed)
    scored = classifier.scores(fold.probes)
    scores[fold.test[:, None], known] = scored
    answers = known[scored.argmax(axis=1)]
    for row in np.flatnonzero(answers != truth[fold.test]):
        theirs = np.flatnonzero(truth[fold.train] == answers[row])
        apart = np.linalg.norm(fold.learned[theirs, 0] - fold.probes[row], axis=1)
        lookalikes[fold.test[row]] = fold.train[theirs[apart.argmin()]]
