"""Table 2 and the texture fitters: `python -m benchmarks.color [PARTS] [--timings]`."""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from benchmarks.dlib_peer import train_dlib
from benchmarks.splits import load_split
from shapewright.engine import Model, Sample, read_image, train
from shapewright.engine.comparison import compare_colors, in_light
from shapewright.engine.comparison.plan import VARIANTS, Light, Plan
from shapewright.engine.evaluation import point_errors
from shapewright.engine.records import Box, Image, Points
from shapewright.workbench.tasks.comparison_tables import protocol, titled_tables
from shapewright.workbench.tasks.result_tables import ResultTable

_TIMING_ROUNDS = 5
_VARIANTS = tuple(VARIANTS)[:8]
Fitting = Callable[[Image, Box], Points]


def color_tables(name: str) -> None:
    """MUCT's sessions are its real lightings, so it needs no simulated ones."""
    split = load_split(name)
    plan = Plan(_VARIANTS) if name == "imm" else Plan(illuminants=())
    comparison = compare_colors([*split.train, *split.test], plan)
    print(f"## {name.upper()}\n\n{protocol(comparison)}\n")
    for title, table in titled_tables(comparison).items():
        print(f"### {title}\n\n{table.markdown()}\n")


def fitters() -> None:
    """Through `train` and `model.fit(image, box)`, which tries other starts after a poor match."""
    split = load_split("imm")
    photos = [read_image(str(sample.path)) for sample in split.test]
    errors = partial(_errors, split.test, photos)
    rows: list[list[object]] = []
    for method, preset, options in (
        ("template", "default", {"color_transfer": None}),
        ("template", "default", {}),
        ("template", "default", {"warp": "spline"}),
        ("aam", "default", {}),
        ("aam", "accurate", {}),
    ):
        model = train(split.train, method, preset, **options)
        named = ", ".join([method, preset, *(f"{key}={value}" for key, value in options.items())])
        rows.append([named, *errors(partial(_fitted, model))])
    start = errors(lambda _, box: model.placement.in_detection(box))
    header = ["IMM, error in %", "As taken", "Wrong white balance"]
    print(ResultTable(header, [["Start", *start], *rows]).markdown(), end="\n\n")


def timings() -> None:
    split = load_split("imm")
    jobs = [(read_image(str(sample.path)), sample.box) for sample in split.test if sample.box]
    fittings: dict[str, Fitting] = {"dlib": train_dlib(split.train).fit}
    fittings |= {name: partial(_fitted, train(split.train, name)) for name in ("template", "aam")}
    best = dict.fromkeys(fittings, np.inf)
    for _ in range(_TIMING_ROUNDS):
        for name, fit in fittings.items():
            began = time.perf_counter()
            for job in jobs:
                fit(*job)
            best[name] = min(best[name], 1000 * (time.perf_counter() - began) / len(jobs))
    rows = [[name, each, each / best["dlib"]] for name, each in best.items()]
    print(ResultTable(["IMM", "ms a fit", "Times dlib's"], rows).markdown())


def _fitted(model: Model, image: Image, box: Box) -> Points:
    return model.fit(image, box).points


def _errors(samples: Sequence[Sample], photos: Sequence[Image], fit: Fitting) -> list[float]:
    """As taken, and over the mismatched lights."""

    def error(sample: Sample, photo: Image, light: Light) -> float:
        assert sample.box
        points = fit(in_light(photo, light), sample.box)
        return float(np.nanmean(point_errors(points, sample.points, sample.scheme)))

    pairs = list(zip(samples, photos, strict=True))
    by_light = [np.mean([error(*pair, light) for pair in pairs]) for light in Plan().lights]
    return [float(by_light[0]), float(np.mean(by_light[1:]))]


def main() -> None:
    parts = {name: partial(color_tables, name) for name in ("imm", "muct")} | {"fitters": fitters}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(parts)}. Default: all.")
    parser.add_argument("--timings", action="store_true", help="Print only the timing ratios.")
    arguments = parser.parse_args()
    for run in (
        [timings] if arguments.timings else [parts[name] for name in arguments.parts or parts]
    ):
        run()


if __name__ == "__main__":
    main()
