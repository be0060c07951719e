"""Tracking on David, and jitter on still faces: `python -m benchmarks.tracking [--timings]`."""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.splits import DATA, load_split
from shapewright.engine import Model, load_model, read_image, train
from shapewright.engine.fitting.detection import detect_faces
from shapewright.engine.fitting.tracking import Step, follow
from shapewright.engine.fitting.tracking_smoothing import smooth
from shapewright.engine.records import Array, Image
from shapewright.engine.video import open_video

_WITHIN_PIXELS = 20
_STILL_FACES, _STILL_FRAMES = 10, 60
# A fit takes as long whatever the model learned from, so timings make do with fewer images.
_IMAGES_FOR_TIMINGS = 300


def accuracy(model: Model, frames: Sequence[Image]) -> None:
    boxes = np.loadtxt(DATA / "david" / "groundtruth_rect.txt", delimiter=",")
    truth = boxes[:, :2] + boxes[:, 2:] / 2
    steps, alone = list(smooth(follow(model, frames))), [model.fit(frame) for frame in frames]
    nowhere = np.full((1, 2), np.nan)
    ways = {
        "Tracking": [step.points for step in steps],
        "Tracking, carried frames counted as misses": [
            s.points if s.ok else nowhere for s in steps
        ],
        "Detecting and fitting in every frame": [f.points if f.ok else nowhere for f in alone],
    }
    print(f"| David, {len(frames)} frames | Within {_WITHIN_PIXELS} px | Median distance |")
    print("|---|---|---|")
    for name, shapes in ways.items():
        centers = np.array([(shape.min(0) + shape.max(0)) / 2 for shape in shapes])
        apart = np.linalg.norm(centers - truth, axis=1)
        print(f"| {name} | {np.mean(apart <= _WITHIN_PIXELS):.1%} | {np.nanmedian(apart):.1f} px |")
    for status in ("detected", "carried", "lost"):
        where = np.flatnonzero([step.status == status for step in steps])
        spans = np.split(where, np.flatnonzero(np.diff(where) > 1) + 1) if len(where) else []
        print(f"\n{status}: {len(where)} frames", *(f"{s[0]}–{s[-1]}" for s in spans))


def jitter(model: Model) -> None:
    """The deviation of each point about its own mean, on test photos with Gaussian noise."""

    def deviation(steps: Sequence[Step]) -> float:
        return float(np.sqrt(np.var([step.points for step in steps], axis=0).sum(1).mean()))

    rng, samples = np.random.default_rng(0), load_split("muct").test
    images = [read_image(str(s.path)) for s in samples[:: len(samples) // _STILL_FACES]]
    print("\n| Noise, gray levels | Jitter | Smoothed | Ratio |\n|---|---|---|---|")
    for noise in (2, 8):
        pairs = []
        for image in images:
            steps = list(follow(model, (_noisy(image, noise, rng) for _ in range(_STILL_FRAMES))))
            pairs.append((deviation(steps), deviation(list(smooth(steps)))))
        raw, smoothed = np.mean(pairs, axis=0)
        print(f"| {noise} | {raw:.3f} px | {smoothed:.3f} px | {smoothed / raw:.2f} |")


def timings(model: Model, frames: Sequence[Image]) -> None:
    def each_frame(work: Callable[[], object]) -> float:
        seconds = []
        for _ in range(2):
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
        return 1000 * min(seconds) / len(frames)

    tracking = each_frame(lambda: list(smooth(follow(model, frames))))
    print(
        f"| David | A frame | Times tracking |\n|---|---|---|\n| Tracking | {tracking:.2f} ms | 1 |"
    )
    for name, one in (("Detecting", detect_faces), ("Detecting and fitting", model.fit)):
        taken = each_frame(lambda one=one: [one(frame) for frame in frames])
        print(f"| {name} in every frame | {taken:.2f} ms | {taken / tracking:.1f} |")


def _noisy(image: Array, noise: float, rng: np.random.Generator) -> Image:
    grain = noise * rng.standard_normal(image.shape, np.float32)
    return (image + grain + 0.5).clip(0, 255).astype(np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timings", action="store_true", help="Print only the timing ratios.")
    parser.add_argument("--model", type=Path, help="Default: train one on MUCT.")
    arguments = parser.parse_args()
    count = _IMAGES_FOR_TIMINGS if arguments.timings else None
    model = (
        load_model(arguments.model) if arguments.model else train(load_split("muct").first(count))
    )
    frames = [frame.image for frame in open_video(DATA / "david").frames()]
    if arguments.timings:
        timings(model, frames)
    else:
        accuracy(model, frames)
        jitter(model)


if __name__ == "__main__":
    main()
