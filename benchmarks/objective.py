"""The learned objective's error and curves: `python -m benchmarks.objective [--timings]`."""

import argparse
import time

import numpy as np

from benchmarks.splits import Split, load_split
from shapewright.engine import Model, read_image, train
from shapewright.engine.evaluation import point_errors
from shapewright.engine.fitting.objective.fitter import ObjectiveFitter

_DISPLACEMENTS = np.linspace(-1, 1, 21)
_NEAR = 0.25


def errors(model: Model, split: Split) -> str:
    """From each test sample's box. Failed fits count with their errors."""
    fits = [model.fit(read_image(str(sample.path)), sample.box) for sample in split.test]
    pairs = list(zip(fits, split.test, strict=True))
    error = np.mean([np.nanmean(point_errors(f.points, s.points, model.scheme)) for f, s in pairs])
    within = [np.linalg.norm(f.points - s.points, axis=1) / f.uncertainty for f, s in pairs]
    covered = np.mean(np.compress(np.isfinite(within).ravel(), within) <= 1)
    return f"{error:.2f} | {sum(not fit.ok for fit in fits)} of {len(fits)} | {covered:.0%}"


def curves(model: Model, split: Split) -> None:
    """Each point's objective on the test photos, displaced from the label."""
    fitter = model.fitter
    assert isinstance(fitter, ObjectiveFitter)
    images = [(read_image(str(sample.path)), sample.points) for sample in split.test]
    print("\n| Radius | Direction | Mean curve's minimum | Points near | Single curves near |")
    print("|---|---|---|---|---|")
    for index, level in enumerate(fitter.levels):
        values = np.array([fitter.curves(*pair, index, _DISPLACEMENTS) for pair in images])
        for way, name in enumerate(("across", "along")):
            own = values[:, :, way]
            overall = _DISPLACEMENTS[own.mean((0, 1)).argmin()]
            points, single = (abs(_DISPLACEMENTS[c.argmin(-1)]) < _NEAR for c in (own.mean(0), own))
            near = f"{points.sum()} of {len(points)} | {single.mean():.0%}"
            print(f"| {level.radius:.1%} | {name} | {overall:z.1f} | {near} |")


def timings(split: Split) -> None:
    images = [(read_image(str(sample.path)), sample.box) for sample in split.test]
    print("| IMM | Training | A fit |\n|---|---|---|")
    for method in ("objective", "cascade"):
        start = time.perf_counter()
        model = train(split.train, method)
        trained = time.perf_counter()
        for image, box in images:
            model.fit(image, box)
        each = 1000 * (time.perf_counter() - trained) / len(images)
        print(f"| `{method}` | {trained - start:.0f} s | {each:.1f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timings", action="store_true", help="Print only the timings.")
    if parser.parse_args().timings:
        timings(load_split("imm"))
        return
    print("| Set, training images | Preset | Error | Failed | Within the 90% radius |")
    print("|---|---|---|---|---|")
    models = []
    for name, count, preset in (
        ("imm", 180, "default"),
        ("imm", 180, "accurate"),
        ("muct", 200, "default"),
        ("flywings", 38, "default"),
    ):
        split = load_split(name)
        models.append(train(split.first(count), "objective", preset))
        print(f"| {name}, {count} | {preset} | {errors(models[-1], split)} |", flush=True)
    curves(models[0], load_split("imm"))


if __name__ == "__main__":
    main()
