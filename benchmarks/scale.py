"""Every interface, small and large. All data is synthetic.

    python -m benchmarks.scale [--start] [--batch] [--pages] [--training] [--shrink N] [--cpu]

With no part named, all run. `--timings` is the first three, which take about two minutes.
"""

import argparse
import math
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.tables import print_table
from shapewright.engine import Sample, Scheme, read_image, train
from shapewright.engine.fitting.detection import detection_rounds
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.images import encode_image
from shapewright.engine.parallel import CORES, in_threads
from shapewright.sample_data import write_faces

Clock = Callable[[], float]
_COMMAND = [sys.executable, "-m", "shapewright.workbench"]
_FIRST_FIT = """
import sys
from shapewright.engine import load_model, read_image
assert load_model(sys.argv[1]).fit(read_image(sys.argv[2])).ok
"""
_DISTINCT = 8


def processor_time() -> float:
    """Of this process and its finished children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_times(clock: Clock, repeats: int, *works: Callable[[], object]) -> list[float]:
    """They take turns, so that a busy moment hits all alike."""
    times = np.zeros((repeats, len(works)))
    for repeat, index in np.ndindex(times.shape):
        began = clock()
        works[index]()
        times[repeat, index] = clock() - began
    return times.min(axis=0).tolist()


def linked(samples: Sequence[Sample], count: int, folder: Path) -> list[Sample]:
    """Many photos that share a few files."""
    folder.mkdir()
    many = []
    for index in range(count):
        sample, path = samples[index % len(samples)], folder / f"{index}.jpg"
        path.hardlink_to(str(sample.path))
        many.append(replace(sample, path=path, name=path.name, person=None, session=None))
    return many


def start(folder: Path, faces: Sequence[Sample], clock: Clock) -> None:
    model, photo = folder / "model.npz", faces[0].path
    commands = {
        "`import numba, cv2`": [sys.executable, "-c", "import numba, cv2"],
        "`shapewright --help`": [*_COMMAND, "--help"],
        "Python: load a model, read and fit": [sys.executable, "-c", _FIRST_FIT, model, photo],
        "`shapewright fit`, one photo": [*_COMMAND, "fit", model, photo, "-o", folder / "one"],
    }
    commands["`shapewright fit`, one photo"].append("--overwrite")
    # An installed package has its bytecode, even where this environment writes none.
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    runs = [
        lambda line=line: subprocess.run(
            line, env=os.environ | cached, check=True, capture_output=True
        )
        for line in commands.values()
    ]
    times = best_times(clock, 6, *runs)
    rows = [(name, t, t / times[0]) for name, t in zip(commands, times, strict=True)]
    print_table("A new process (target: a ratio of 2)", ("", "Seconds", "Ratio"), rows)


def batch(folder: Path, faces: Sequence[Sample], clock: Clock, shrink: int) -> None:
    header = ("Photos", "Format", "Decode and detect, s", "`fit`, s", "Ratio", "Cores busy")
    title = f"`fit` over a folder, {CORES} cores, once started (target: a ratio of 1.3)"
    print_table(title, header, _batch_rows(folder, faces, clock, shrink))


def _batch_rows(folder: Path, faces: Sequence[Sample], clock: Clock, shrink: int) -> Iterator:
    from shapewright.workbench.commands.fit import fit

    def detect(path: Path) -> object:
        return list(detection_rounds(read_image(path)))

    for size, count, format in (
        ((640, 480), 200, "pts"),
        ((640, 480), 200, "csv"),
        ((4000, 3000), 24, "pts"),
    ):
        name = f"{size[0]}-{format}"
        large = [enlarged(face, size, folder / f"{name}-{face.name}") for face in faces[:_DISTINCT]]
        paths = [sample.path for sample in linked(large, max(count // shrink, 2), folder / name)]
        busy = []

        def ours(name: str = name, format: str = format, busy: list = busy) -> None:
            wall, processor = time.perf_counter(), time.process_time()
            with redirect_stdout(None):
                fit(
                    folder / "model.npz",
                    [folder / name],
                    folder / f"out-{name}",
                    format,
                    False,
                    True,
                )
            busy.append((time.process_time() - processor) / (time.perf_counter() - wall))

        alone, whole = best_times(clock, 2, lambda p=paths: list(in_threads(detect, p)), ours)
        yield f"{len(paths)} of {size[0]}×{size[1]}", format, alone, whole, whole / alone, max(busy)


def enlarged(face: Sample, size: tuple[int, int], path: Path) -> Sample:
    """The face in a photo of this size, with a sensor's noise so that decoding costs as usual."""
    image = read_image(str(face.path))
    scale = size[1] / len(image)
    shift = (size[0] - scale * image.shape[1]) / 2
    matrix = np.array([[scale, 0, shift], [0, scale, 0]])
    large = cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    noise = np.random.default_rng(0).integers(0, 8, large.shape, np.uint8)
    path.write_bytes(encode_image(np.asarray(cv2.add(large, noise)), ".jpg"))
    return replace(face, path=path, points=face.points * scale + (shift, 0), image_size=size)


def with_points(face: Sample, count: int) -> Sample:
    """So many points, evenly along the face's contours."""
    edges = np.array([edge for contour in face.scheme.contours for edge in pairwise(contour)])
    index, share = np.divmod(np.arange(count) * len(edges) / count, 1)
    first, second = face.points[edges[index.astype(int)].T]
    points = first + share[:, None] * (second - first)
    return replace(face, points=points, scheme=Scheme.numbered(count))


def training(folder: Path, faces: Sequence[Sample], shrink: int) -> None:
    header = ("Photos", "Megapixels", "Points", "Seconds", "Processor seconds", "Peak GB")
    title = "Training, each in a new process (target: under 4 GB, and no faster than linear)"
    print_table(title, header, _training_rows(folder, faces, shrink))


def _training_rows(folder: Path, faces: Sequence[Sample], shrink: int) -> Iterator:
    large = [enlarged(f, (6000, 4000), folder / f"large-{f.name}") for f in faces[:_DISTINCT]]
    dense, sparse = ([with_points(face, count) for face in faces] for count in (500, 50))
    cases = [(large, 20), (large, 200), (dense, 1200), (sparse, 12_000), (dense, 12_000)]
    train(faces[:3])  # So that no case compiles.
    for index, (samples, count) in enumerate(cases):
        many = linked(samples, max(count // shrink, 3), folder / f"training-{index}")
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            measured = fresh.submit(_measured_training, many).result()
        megapixels = math.prod(many[0].image_size or ()) / 1e6
        yield f"{len(many):,}", megapixels, len(many[0].points), *measured


def _measured_training(samples: Sequence[Sample]) -> tuple[float, float, float]:
    wall, processor = time.perf_counter(), time.process_time()
    train(samples)
    return time.perf_counter() - wall, time.process_time() - processor, _peak_bytes() / 1e9


def _peak_bytes() -> int:
    # On Linux, `ru_maxrss` starts at the parent's peak.
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for part in ("start", "batch", "pages", "training", "timings"):
        parser.add_argument(f"--{part}", action="store_true")
    parser.add_argument("--shrink", type=int, default=1, help="divide each number of photos")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    given = parser.parse_args()
    every = not (given.start or given.batch or given.pages or given.training or given.timings)
    timings, clock = every or given.timings, processor_time if given.cpu else time.perf_counter
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        faces = write_faces(folder / "faces", people=10, per_person=2)
        starter_model().save(folder / "model.npz")
        if timings or given.start:
            start(folder, faces, clock)
        if timings or given.batch:
            batch(folder, faces, clock, given.shrink)
        if every or given.training:
            training(folder, faces, given.shrink)
        # Last, since Streamlit replaces `__main__`, from which training starts its processes.
        if timings or given.pages:
            from benchmarks.scale_pages import pages

            pages(folder, faces, clock, given.shrink)


if __name__ == "__main__":
    main()
