"""Recognition on IMM and MUCT, beside OpenCV's LBPH and Eigenfaces and the paper's figures.

python -m benchmarks.recognition [accuracy] [pose] [paper] [strangers] [angles] [--timings]
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from benchmarks.splits import DATA, load_split
from benchmarks.tables import print_table
from shapewright.engine import Sample, read_image, train
from shapewright.engine.fitting.detection import detect_faces, detection_rounds, to_gray
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.recognition.classifiers import CLASSIFIERS
from shapewright.engine.recognition.experiment import run_experiment
from shapewright.engine.recognition.measures import Measures
from shapewright.engine.recognition.normalization import NORMALIZATIONS
from shapewright.engine.recognition.photos import Photo, read_photos
from shapewright.engine.recognition.pipeline import Pipeline, paper_pipeline
from shapewright.engine.recognition.protocols import Plan, plan_folds
from shapewright.engine.recognition.recognizer import train_recognizer
from shapewright.engine.records import Array, Scheme
from shapewright.engine.schemes import IBUG_68
from shapewright.engine.shape.head import Pose
from shapewright.engine.shape.wireframe import Wireframe, built_in_wireframe, load_wireframe
from shapewright.engine.shape.wireframe_correspondence import known_correspondence
from shapewright.engine.shape.wireframe_fit import Rig
from shapewright.sample_data import random_portrait, render

PROTOCOLS = {"IMM": "imm", "MUCT by session": "muct", "MUCT cross-pose": "muct"}
_PEER_SIDE = 64
_PAPER = {"crop": "", "2d": "92.93", "3d": "97.75 (98.75 in its abstract)"}


@cache
def samples_of(data: str) -> list[Sample]:
    return [*load_split(data).train, *load_split(data).test]


@cache
def photos_of(data: str, landmarks: str = "people") -> list[Photo]:
    """With `fitted`, each split's people are fitted by a model of the other split's."""
    if landmarks == "people":
        return read_photos(samples_of(data))
    split, photos = load_split(data), []
    for own, other in ((split.train, split.test), (split.test, split.train)):
        bare = [replace(sample, points=np.empty((0, 2)), box=None) for sample in own]
        photos += read_photos(bare, train(other) if landmarks == "fitted" else starter_model())
    return photos


def rig_of(scheme: Scheme, wireframe: Wireframe | None = None) -> Rig:
    wireframe = wireframe or built_in_wireframe()
    return Rig(wireframe, known_correspondence(scheme, wireframe))


@cache
def plan_of(protocol: str) -> Plan:
    photos = photos_of(PROTOCOLS[protocol])
    if protocol == "IMM":
        return plan_folds(photos)
    first = {p.person: p.session for p in sorted(photos, key=lambda p: p.session, reverse=True)}

    def side(photo: Photo) -> str | None:
        is_first, turned = photo.session == first[photo.person], photo.name[5] in "bc"
        if protocol == "MUCT by session":
            return "test" if is_first else "train"
        return {(True, False): "train", (False, True): "test"}.get((is_first, turned))

    return plan_folds([replace(photo, split=side(photo)) for photo in photos], "split")


def measure(
    protocol: str,
    pipelines: Sequence[Pipeline],
    landmarks: str = "people",
    wireframe: Wireframe | None = None,
) -> list[Measures]:
    data = PROTOCOLS[protocol]
    rig = rig_of(IBUG_68 if landmarks == "starter" else samples_of(data)[0].scheme, wireframe)
    experiment = run_experiment(photos_of(data, landmarks), pipelines, plan_of(protocol), rig)
    return [outcome.measures for outcome in experiment.outcomes]


def cell(right: Array) -> str:
    return f"{100 * right.mean():.1f} ({(~right).sum()})"


def detector_crops(samples: Sequence[Sample]) -> list[Array]:
    crops = []
    for sample in samples:
        left, top, width, height = (max(round(value), 0) for value in sample.box)
        face = to_gray(read_image(sample.path))[top : top + height, left : left + width]
        crops.append(cv2.resize(face, (_PEER_SIDE, _PEER_SIDE), interpolation=cv2.INTER_AREA))
    return crops


def opencv(create: Callable, crops: Sequence[Array], data: str, folds: Sequence) -> Array:
    people = np.unique([sample.person for sample in samples_of(data)], return_inverse=True)[1]
    right = []
    for learned, tested in folds:
        peer = create()
        peer.train([crops[index] for index in learned], people[learned].astype(np.int32))
        right += [peer.predict(crops[index])[0] == people[index] for index in tested]
    return np.array(right)


def accuracy() -> None:
    def rows() -> Iterator[list[object]]:
        for protocol, data in PROTOCOLS.items():
            crops, folds = detector_crops(samples_of(data)), plan_of(protocol).folds
            lbph = opencv(cv2.face.LBPHFaceRecognizer_create, crops, data, folds)
            ours = [
                measure(protocol, [Pipeline()], by)[0] for by in ("people", "fitted", "starter")
            ]
            cells = [cell(each.right) for each in ours]
            yield [protocol, len(lbph), *cells, cell(lbph), 100 * ours[0].equal_error_rate]

    header = ["Protocol", "Test photos", "People's landmarks", "Fitted, by other people's model"]
    header += ["Fitted, by the starter", "LBPH", "Equal error rate"]
    print_table("The default pipeline: percent right (errors)", header, rows())


def pose() -> None:
    candide = load_wireframe((DATA / "wireframes" / "candide3.wfm").read_bytes(), "Candide-3")
    columns = {
        "Crop": (Pipeline("crop"), None),
        "2D affine": (Pipeline("2d"), None),
        "2D spline": (Pipeline("2d", warp="spline"), None),
        "3D, built-in head": (Pipeline(), None),
        "3D, Candide-3": (Pipeline(), candide),
    }
    variants = {title: {"classifier": name} for name, title in CLASSIFIERS.items()}
    variants["Ridge, without flipped faces"] = {"mirrored": False}
    variants["Ridge, on pixels"] = {"features": "pixels"}
    results = [
        measure("MUCT cross-pose", [replace(base, **v) for v in variants.values()], "people", mesh)
        for base, mesh in columns.values()
    ]
    rows = ([name, *(cell(each[i].right) for each in results)] for i, name in enumerate(variants))
    print_table("MUCT cross-pose: percent right (errors)", ["Classifier", *columns], rows)


def paper() -> None:
    pipelines = [paper_pipeline(name) for name in NORMALIZATIONS]
    columns = {}
    for data in ("imm", "muct"):
        photos, rig = photos_of(data), rig_of(samples_of(data)[0].scheme)
        for protocol in ("sessions", "random"):
            experiment = run_experiment(photos, pipelines, plan_folds(photos, protocol), rig)
            title = f"{data.upper()}, {protocol}" + (" (leaking)" if experiment.leaks else "")
            columns[title] = [f"{100 * each.measures.accuracy:.1f}" for each in experiment.outcomes]
    rows = zip(NORMALIZATIONS.values(), *columns.values(), _PAPER.values(), strict=True)
    print_table("Eigenfaces and tree: percent right", ["", *columns, "The paper"], rows)


def strangers() -> None:
    """The training split's people are enrolled without their first session."""

    def row(data: str) -> list[object]:
        split = load_split(data)
        first = {s.person: s.session for s in reversed(split.train)}
        photos = [
            p for p in photos_of(data, "starter") if first.get(p.person, p.session) != p.session
        ]
        recognizer = train_recognizer(photos, Pipeline(), starter_model(), rig_of(IBUG_68))
        known = [sample for sample in split.train if sample.session == first[sample.person]]
        own, others = (
            [recognizer.identify(read_image(sample.path)).person for sample in samples]
            for samples in (known, split.test)
        )
        right = sum(answer == sample.person for answer, sample in zip(own, known, strict=True))
        wrong = len(own) - own.count(None) - right
        named = len(others) - others.count(None)
        return [data.upper(), f"{right} of {len(own)}", wrong, f"{named} of {len(others)}"]

    header = ["Set", "Known people named rightly", "Named wrongly", "Strangers given a name"]
    print_table("The recognizer's threshold", header, map(row, ("imm", "muct")))


def angles() -> None:
    rng, rig = np.random.default_rng(2024), rig_of(IBUG_68)
    errors: dict[str, list[Array]] = {"Exact": [], "Fitted by the starter": []}
    for _ in range(100):
        truth = rng.uniform(-30, 30, 3)
        image, points, _ = render(replace(random_portrait(rng, 0.4), pose=Pose(*truth)), (256, 256))
        for found, each in zip(
            errors.values(), (points, starter_model().fit(image).points), strict=True
        ):
            turn = rig.fit(each).camera.pose
            found.append(np.abs([turn.yaw, turn.pitch, turn.roll] - truth))
    rows = (
        [name, *np.mean(found, axis=0), np.max(found), int((np.max(found, axis=1) < 3).sum())]
        for name, found in errors.items()
    )
    header = ["Landmarks", "Yaw", "Pitch", "Roll", "Worst", "Heads within 3° on all three"]
    print_table("Mean error in degrees on 100 rendered heads, turned up to ±30°", header, rows)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def timings() -> None:
    samples, rig = samples_of("muct"), rig_of(samples_of("muct")[0].scheme)
    plan = plan_folds(photos_of("muct"))
    ours = seconds(lambda: run_experiment(read_photos(samples), [Pipeline()], plan, rig))
    crops: list[Array] = []
    theirs = seconds(lambda: crops.extend(detector_crops(samples)))
    # Its time grows with the training photos, so the fold with the fewest understates it.
    fold = min(plan.folds, key=lambda sides: len(sides[0]))
    one = seconds(lambda: opencv(cv2.face.EigenFaceRecognizer_create, crops, "muct", [fold]))
    theirs += len(plan.folds) * one
    rows: list[list[object]] = [
        ["10 folds of MUCT (s)", ours, "OpenCV's Eigenfaces, one fold × 10", theirs, ours / theirs]
    ]

    model = starter_model()
    recognizer = train_recognizer(photos_of("imm", "starter"), Pipeline(), model, rig_of(IBUG_68))
    images = [read_image(sample.path) for sample in samples_of("imm")[::4]]

    def each(work: Callable[[Array], object]) -> float:
        return 1000 * float(np.median([seconds(lambda i=image: work(i)) for image in images]))

    whole = each(recognizer.identify)
    for name, peer in (
        ("Detection alone, at full size", detect_faces),
        ("Detection alone, at a reduced size", lambda image: next(detection_rounds(image))),
    ):
        rows.append(
            ["Identifying a 640×480 photo (ms)", whole, name, alone := each(peer), whole / alone]
        )
    print_table("Timings", ["Job", "Ours", "Against", "Its time", "Ratio"], rows)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (accuracy, pose, paper, strangers, angles)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=", ".join(tables))
    parser.add_argument("--timings", action="store_true", help="only the timing ratios")
    arguments = parser.parse_args()
    for table in [timings] if arguments.timings else map(tables.get, arguments.tables or tables):
        table()
