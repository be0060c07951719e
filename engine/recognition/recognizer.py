"""A recognizer: everything from a photo to a name, or to "unknown", in one file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.methods import STORED_KINDS
from shapewright.engine.fitting.model import Model
from shapewright.engine.formats.model_file import read_model_file, write_model_file
from shapewright.engine.recognition.classifiers import Classifier, Gallery, Linear, Tree
from shapewright.engine.recognition.experiment import usable_faces
from shapewright.engine.recognition.normalization import Cropping, Frontalizing, Warping, cut_face
from shapewright.engine.recognition.photos import Photo
from shapewright.engine.recognition.pipeline import Encoder, Pipeline, learn_encoder, learn_people
from shapewright.engine.records import Array, Box, Fit, Image, Progress, no_progress
from shapewright.engine.shape.wireframe import Wireframe
from shapewright.engine.shape.wireframe_fit import Correspondence, Rig

MIN_PEOPLE = 3
STRANGERS_NAMED = 0.01
"""The share of strangers' photos that the threshold lets through, at most."""
RECORD_KINDS = (
    *STORED_KINDS.values(),
    *(Pipeline, Encoder, Cropping, Warping, Frontalizing, Rig, Wireframe, Correspondence),
    *(Linear, Gallery, Tree),
)
_CALIBRATION_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Identification:
    person: str | None
    """None for a stranger, and where the fit failed."""
    candidates: tuple[tuple[str, float], ...]
    """Everyone with their score, the likeliest first; empty where the fit failed."""
    fit: Fit


@dataclass(frozen=True, eq=False)
class Recognizer:
    pipeline: Pipeline
    model: Model
    encoder: Encoder
    classifier: Classifier
    people: tuple[str, ...]
    threshold: float
    """A face that scores no higher than this is a stranger's."""

    def identify(self, image: Image, box: Box | None = None) -> Identification:
        """The face in `box`, or else the first one found, which is usually the largest."""
        return self._identify(image, self.model.fit(image, box))

    def identify_all(self, image: Image) -> list[Identification]:
        return [self._identify(image, fit) for fit in self.model.fit_all(image)]

    def save(self, path: str | Path) -> None:
        write_model_file(Path(path), self)

    def _identify(self, image: Image, fit: Fit) -> Identification:
        if not fit.ok:
            return Identification(None, (), fit)
        texture = self.encoder.normalizer.texture(cut_face(image, fit.points))
        scores = self.classifier.scores(self.encoder.describe(texture)[None])[0].tolist()
        ranked = sorted(zip(self.people, scores, strict=True), key=lambda pair: -pair[1])
        person, score = ranked[0]
        return Identification(person if score > self.threshold else None, tuple(ranked), fit)


def train_recognizer(
    photos: Sequence[Photo],
    pipeline: Pipeline,
    model: Model,
    rig: Rig | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Recognizer:
    """Learn from every photo that has a face. `model` will fit new photos, in the same scheme."""
    faces = usable_faces(photos)
    people, owners = np.unique([photos[index].person for index in faces], return_inverse=True)
    if len(people) < MIN_PEOPLE:
        raise ShapewrightError(
            f"A recognizer needs {MIN_PEOPLE} people, so that one can play the stranger while "
            f"its threshold is set, and has {len(people)}. Add photos of someone else."
        )
    progress(0.0, "Normalizing")
    encoder = learn_encoder(pipeline, list(faces.values()), rig)
    encoded = encoder.encode(list(faces.values()), pipeline.mirrored)
    threshold = _threshold(pipeline, encoded, owners, seed, progress)
    progress(0.9, "Learning everyone")
    classifier, _ = learn_people(pipeline, encoded, owners, seed)
    return Recognizer(pipeline, model, encoder, classifier, tuple(people.tolist()), threshold)


def load_recognizer(path: str | Path) -> Recognizer:
    recognizer = read_model_file(Path(path), (*RECORD_KINDS, Recognizer))
    if not isinstance(recognizer, Recognizer):
        raise ShapewrightError(f"{path} holds no recognizer. Export one from the Recognize page.")
    return recognizer


def _threshold(
    pipeline: Pipeline, encoded: Array, owners: Array, seed: int, progress: Progress
) -> float:
    """Each person in turn is a stranger to a classifier of the others."""
    people = owners.max() + 1
    folds, tops, is_stranger = min(_CALIBRATION_FOLDS, people), [], []
    for fold in range(folds):
        progress(0.3 + 0.6 * fold / folds, "Setting the threshold for strangers")
        is_stranger.append(strange := owners % folds == fold)
        classifier, _ = learn_people(pipeline, encoded[~strange], owners[~strange], seed)
        tops.append(classifier.scores(encoded[:, 0]).max(axis=1))
    strangers, known = np.extract(is_stranger, tops), np.extract(np.invert(is_stranger), tops)
    seen = np.quantile(strangers, 1 - STRANGERS_NAMED, method="higher")
    # A few people's scores do not reach into the tail. A prediction bound does, and is followed
    # up to a third of the way to the known people's scores.
    reach = stdtrit(people, 1 - STRANGERS_NAMED) * np.sqrt(1 + 1 / people)
    bound = strangers.mean() + reach * strangers.std(ddof=1)
    return float(max(seen, min(bound, (2 * seen + np.median(known)) / 3)))
