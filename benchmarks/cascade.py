"""The cascade beside dlib's shape predictor: error, speed, size, and harder photos."""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks import hardships
from benchmarks.dlib_peer import Dlib, rectangle, train_dlib
from benchmarks.splits import load_split
from benchmarks.tables import print_table
from shapewright.engine import Model, read_image, train
from shapewright.engine.evaluation import point_errors
from shapewright.engine.records import Box, Image, Points

SETS = (
    *(("muct", 10), ("muct", 50), ("muct", None)),
    *(("imm", None), ("flywings", 10), ("flywings", None)),
)
_HARDER = {
    "As taken": hardships.as_taken,
    "Box shifted by 15%": hardships.shifted_box,
    "Box scaled by 0.75 to 1.35": hardships.scaled_box,
    "Box not square": hardships.oblong_box,
    "Box tight around the points": hardships.tight_box,
    "Rotated up to 30°": hardships.rotated,
    "Strong color cast": hardships.color_cast,
    "JPEG quality 10": hardships.heavy_jpeg,
    "A fifth covered": hardships.covered,
    "Face 50 px wide": hardships.tiny,
}
_WITHOUT_BOX = {
    "MUCT as taken": ("muct", hardships.as_taken),
    "MUCT rotated up to 30°": ("muct", hardships.rotated),
    "MUCT at 15% brightness, with noise": ("muct", hardships.dim),
    "A wing across a quarter of the image": ("flywings", hardships.off_center),
}
_FOUND_BELOW_ERROR = {"muct": 10, "flywings": 2}
_TIMING_ROUNDS = 5
_ENLARGED_ONE_IN = 10


@dataclass(frozen=True)
class Contestants:
    dlib: Dlib
    ours: dict[str, Model]
    seconds: dict[str, float]


def contest(name: str, count: int | None, presets: Sequence[str], cached: bool) -> Contestants:
    samples = load_split(name).first(count)
    ours, seconds = {}, {}
    for preset in presets:
        began = time.perf_counter()
        ours[preset] = train(samples, preset=preset)
        seconds[preset] = time.perf_counter() - began
    return Contestants(train_dlib(samples, cached), ours, seconds)


@cache
def photos(name: str) -> list[hardships.Case]:
    return [(read_image(str(s.path)), s.points, s.box) for s in load_split(name).test if s.box]


def harder(name: str, hardship: hardships.Hardship) -> Iterator[hardships.Case]:
    rng = np.random.default_rng(0)
    return (hardship(*case, rng) for case in photos(name))


def errors(
    fits: Sequence[Callable[[Image, Box], Points]], name: str, hardship: hardships.Hardship
) -> list[float]:
    scheme = load_split(name).test[0].scheme
    table = [
        [np.nanmean(point_errors(fit(image, box), points, scheme)) for fit in fits]
        for image, points, box in harder(name, hardship)
    ]
    return np.mean(table, axis=0).tolist()


def fitters(each: Contestants) -> list[Callable[[Image, Box], Points]]:
    ours = [lambda image, box, m=model: m.fit(image, box).points for model in each.ours.values()]
    return [each.dlib.fit, *ours]


def enlarged(name: str, zoom: int) -> list[hardships.Case]:
    some = photos(name)[::_ENLARGED_ONE_IN]
    return [hardships.resized(*case, zoom, cv2.INTER_LINEAR) for case in some]


def fit_milliseconds(each: Contestants, timed: Sequence[hardships.Case]) -> list[float]:
    """The mean over the images in the median round, on one thread. Rounds take turns."""
    cases = [(image, box, rectangle(box)) for image, _, box in timed]
    calls = [lambda image, box, rect: each.dlib.predictor(image, rect)]
    calls += [lambda image, box, rect, m=model: m.fit(image, box) for model in each.ours.values()]
    threads, rounds = cv2.getNumThreads(), np.empty((_TIMING_ROUNDS, len(calls)))
    cv2.setNumThreads(1)
    for index in np.ndindex(rounds.shape):
        began = time.perf_counter()
        for case in cases:
            calls[index[1]](*case)
        rounds[index] = time.perf_counter() - began
    cv2.setNumThreads(threads)
    return (1000 * np.median(rounds, axis=0) / len(cases)).tolist()


def megabytes(model: Model) -> float:
    with TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.npz"))
        return path.stat().st_size / 1e6


def rows(name: str, count: int | None, each: Contestants) -> Iterator[list[object]]:
    peer_seconds = each.dlib.training_seconds
    columns = zip(
        ["dlib", *(f"`{preset}`" for preset in each.ours)],
        errors(fitters(each), name, hardships.as_taken),
        [peer_seconds or "cached", *each.seconds.values()],
        fit_milliseconds(each, photos(name)),
        [each.dlib.file.stat().st_size / 1e6, *map(megabytes, each.ours.values())],
        strict=True,
    )
    for column in columns:
        yield [f"{name}, {len(load_split(name).first(count))}", *column]


def share_found(model: Model, name: str, hardship: hardships.Hardship) -> str:
    found = [
        fit.ok
        and np.nanmean(point_errors(fit.points, points, model.scheme)) < _FOUND_BELOW_ERROR[name]
        for image, points, _ in harder(name, hardship)
        for fit in [model.fit(image)]
    ]
    return f"{np.mean(found):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cached", action="store_true", help="reuse dlib's trained models")
    parser.add_argument("--presets", nargs="+", default=["default", "accurate"])
    options = parser.parse_args()
    # Compile first: it happens once after installing, and is no part of training.
    train(load_split("flywings").first(3)).fit(photos("flywings")[0][0])
    done: dict[tuple[str, int | None], Contestants] = {}

    def all_rows() -> Iterator[list[object]]:
        for key in SETS:
            done[key] = contest(*key, options.presets, options.cached)
            yield from rows(*key, done[key])

    header = ["Set, images", "Model", "Error", "Training (s)", "Fit (ms)", "File (MB)"]
    print_table("Error, time and size", header, all_rows())
    presets = [f"`{preset}`" for preset in options.presets]
    print_table(
        "Milliseconds a fit on enlarged MUCT photos",
        ["Megapixels", "dlib", *presets],
        (
            [cases[0][0][..., 0].size / 1e6, *fit_milliseconds(done["muct", None], cases)]
            for cases in (enlarged("muct", zoom) for zoom in (2, 6))
        ),
    )
    faces = fitters(done["muct", None])
    print_table(
        "Error on harder versions of MUCT's test split",
        ["Photo", "dlib", *presets],
        ([title, *errors(faces, "muct", hardship)] for title, hardship in _HARDER.items()),
    )
    print_table(
        "Found and fitted without a box",
        ["Photo", *presets],
        (
            [
                title,
                *(share_found(model, name, hardship) for model in done[name, None].ours.values()),
            ]
            for title, (name, hardship) in _WITHOUT_BOX.items()
        ),
    )


if __name__ == "__main__":
    main()
