"""How closely onnxruntime follows the native fit: `python -m benchmarks.onnx_export`."""

import argparse
import time
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.splits import load_split
from benchmarks.tables import print_table
from shapewright.engine import read_image, train
from shapewright.engine.formats.onnx_export.check import Probe, compare, open_session
from shapewright.engine.training import PRESETS
from shapewright.workbench.tasks.export_model import checked_onnx

SETS = {"muct": "MUCT", "flywings": "Wings"}


def probes(name: str) -> Iterator[Probe]:
    return ((read_image(sample.path), sample.box) for sample in load_split(name).test)


def agreement(presets: Sequence[str], count: int | None) -> Iterator[list[object]]:
    for preset in presets:
        for name, title in SETS.items():
            samples = load_split(name).first(count if name == "muct" else None)
            model = train(samples, preset=preset)
            graph, _ = checked_onnx(model)
            found = compare(graph, model, probes(name))
            pixels = (found.points.mean(), found.points.max(), found.uncertainty.mean())
            sizes = [len(samples), len(found.points), len(graph) / 1e6]
            yield [title, preset, *sizes, *(f"{value:.4f}" for value in pixels)]


def timings() -> list[list[object]]:
    model = train(load_split("muct").first(50))
    session = open_session(checked_onnx(model)[0])
    photos = [(image, np.float32(box)) for image, box in probes("muct")]

    def milliseconds(fit) -> float:
        fit(*photos[0])
        began = time.perf_counter()
        for photo in photos:
            fit(*photo)
        return 1000 * (time.perf_counter() - began) / len(photos)

    native = milliseconds(model.fit)
    exported = milliseconds(lambda image, box: session.run(None, {"image": image, "box": box}))
    return [[native, exported, exported / native]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--timings", action="store_true", help="print only the timings")
    parser.add_argument("--images", type=int, help="MUCT images to train on; default: all")
    parser.add_argument("--preset", choices=PRESETS, help="default: both")
    given = parser.parse_args()
    if given.timings:
        header = ["Native (ms)", "onnxruntime (ms)", "Ratio"]
        print_table("A MUCT fit from a box, on one thread", header, timings())
        return
    header = ["Set", "Preset", "Training images", "Test images", "File (MB)"]
    header += ["Points, mean", "Points, worst image", "Uncertainty, mean"]
    rows = agreement([given.preset] if given.preset else PRESETS, given.images)
    print_table("onnxruntime against the native fit, in pixels", header, rows)


if __name__ == "__main__":
    main()
