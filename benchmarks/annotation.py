"""The model in the annotation loop: drags, uncertainty, failures, the starter and the review."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from sklearn.datasets import load_sample_images

from benchmarks.annotator import count_drags
from benchmarks.dlib_peer import train_dlib
from benchmarks.splits import Split, load_split
from benchmarks.tables import print_table
from shapewright.engine import Model, Sample, read_image, train
from shapewright.engine.evaluation import point_errors, reference_length
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.records import Image
from shapewright.engine.review import find_label_errors
from shapewright.engine.schemes import IBUG_68
from shapewright.engine.shape.procrustes import bounding_box
from shapewright.engine.training import train_and_validate
from shapewright.workbench.tasks.suggestions import refit

_GOOD_BELOW_ERROR = 8
_MISTAKES = ("swapped", "flipped", "stray", "wrong image")
_REVIEW_SEEDS = range(5)
_CORNERS = [name for name in IBUG_68.point_names if "corner" in name and "inner mouth" not in name]


@cache
def photo(sample: Sample) -> Image:
    return read_image(str(sample.path))


def drags(split: Split, count: int | None, model: Model, with_dlib: bool) -> list[object]:
    faces = [face for face in split.test[len(split.test) // 2 :] if np.isfinite(face.points).all()]
    peer = train_dlib(split.first(count)) if with_dlib else None

    def counts(face: Sample) -> list[float]:
        assert face.box
        image = photo(face)
        first = model.fit(image, face.box).points
        return [
            count_drags(face, peer.fit(image, face.box)) if peer else np.nan,
            count_drags(face, first),
            count_drags(face, first, lambda points, pins: refit(model, image, points, pins).points),
        ]

    return [len(split.first(count)), *np.mean([counts(face) for face in faces], axis=0).tolist()]


@cache
def without_faces() -> list[Image]:
    """Wings, the surroundings in face photos, and parts of scikit-learn's two sample photos."""
    rng = np.random.default_rng(1)
    images = [photo(wing) for wing in load_split("flywings").test]
    for face in load_split("imm").test[::2]:
        images.append(photo(face)[:, : int(bounding_box(face.points)[0]) - 20])
    for scene in load_sample_images().images:
        for side in rng.integers(150, 400, 25):
            top, left = rng.integers(0, np.subtract(scene.shape[:2], side))
            images.append(scene[top : top + side, left : left + side])
    return images


def honesty(split: Split, count: int | None, model: Model) -> list[object]:
    fits = [model.fit(photo(face), face.box) for face in split.test]
    truths = [face.points for face in split.test]
    ratios = np.concatenate(
        [
            np.linalg.norm(f.points - t, axis=1) / f.uncertainty
            for f, t in zip(fits, truths, strict=True)
        ]
    )
    good = [
        fit.ok
        for fit, truth in zip(fits, truths, strict=True)
        if np.nanmean(point_errors(fit.points, truth, model.scheme)) < _GOOD_BELOW_ERROR
    ]
    searched = [model.fit(image).ok for image in without_faces()]
    boxed = [model.fit(image, _middle_box(image)).ok for image in without_faces()]
    shares = (
        ratios[np.isfinite(ratios)] <= 1,
        ~np.array(good),
        ~np.array(searched),
        ~np.array(boxed),
    )
    return [
        f"{split.name}, {len(split.first(count))}",
        *(f"{share.mean():.1%}" for share in shares),
    ]


def _middle_box(image: Image) -> tuple[float, float, float, float]:
    height, width = image.shape[:2]
    side = 0.7 * min(height, width)
    return (width - side) / 2, (height - side) / 2, side, side


def starter_corners(split: Split) -> list[object]:
    ours = [IBUG_68.point_names.index(name) for name in _CORNERS]
    theirs = [split.test[0].scheme.point_names.index(name) for name in _CORNERS]
    errors, found = [], []
    for face in split.test:
        fit = starter_model().fit(photo(face))
        distances = np.linalg.norm(fit.points[ours] - face.points[theirs], axis=1)
        errors.append(100 * np.nanmean(distances) / reference_length(face.points, face.scheme))
        found.append(fit.ok)
    return [split.name, float(np.mean(errors)), f"{np.mean(found):.1%}"]


def corrupt(
    sample: Sample, mistake: str, others: Sequence[Sample], rng: np.random.Generator
) -> Sample:
    points = sample.points.copy()
    least = 0.15 * reference_length(points, sample.scheme)
    first = rng.integers(len(points))
    if mistake == "swapped":
        second = rng.choice(np.flatnonzero(np.linalg.norm(points - points[first], axis=1) >= least))
        points[[first, second]] = points[[second, first]]
    elif mistake == "flipped":
        points = points[list(sample.scheme.mirror or ())]
    elif mistake == "stray":
        angle = rng.uniform(0, 2 * np.pi)
        points[first] += least * np.array([np.cos(angle), np.sin(angle)])
    else:
        strangers = [other for other in others if other.person != sample.person]
        points = strangers[rng.integers(len(strangers))].points
    return replace(sample, points=points)


def review(samples: Sequence[Sample], seeds: Sequence[int]) -> Iterator[list[object]]:
    """Corrupt 5% of the labels, train on them, and see which rank in the top 10%."""
    caught: dict[str, list[bool]] = {mistake: [] for mistake in _MISTAKES}
    for seed in seeds:
        rng, labels = np.random.default_rng(seed), list(samples)
        chosen = rng.choice(len(labels), round(0.05 * len(labels)), replace=False)
        mistakes = {index: _MISTAKES[i % 4] for i, index in enumerate(chosen)}
        for index, mistake in mistakes.items():
            labels[index] = corrupt(labels[index], mistake, samples, rng)
        suspects = find_label_errors(labels, train_and_validate(labels).held_out)
        top = {suspect.index for suspect in suspects[: len(labels) // 10]}
        for index, mistake in mistakes.items():
            caught[mistake].append(index in top)
    caught["all"] = [each for found in caught.values() for each in found]
    for mistake, found in caught.items():
        yield [mistake, len(found), f"{np.mean(found):.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-dlib", action="store_true")
    with_dlib = not parser.parse_args().without_dlib
    muct, imm = load_split("muct"), load_split("imm")
    models = {count: train(muct.first(count)) for count in (10, 50, None)}
    print_table(
        "Drags an image",
        ["Training images", "dlib", "Refitting off", "Refitting on"],
        (drags(muct, count, model, with_dlib) for count, model in models.items()),
    )
    cases = [(muct, count, model) for count, model in models.items()]
    print_table(
        "Uncertainty and failed fits",
        [
            "Set, images",
            "Inside the radius",
            "Good fits refused",
            "No face: refused",
            "The same, with a box",
        ],
        (honesty(*case) for case in (*cases, (imm, None, train(imm.train)))),
    )
    header = ["Set", "Error at eye and mouth corners", "Found"]
    print_table("The starter model", header, map(starter_corners, (imm, muct)))
    header = ["Mistake", "Made", "In the top 10%"]
    print_table("Label errors in IMM", header, review([*imm.train, *imm.test], _REVIEW_SEEDS))


if __name__ == "__main__":
    main()
