"""What the Color page shows of a project: a photo, the mean texture, and channel correlations."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from shapewright.db.images import ImageFilter, ImageRecord
from shapewright.db.labels import accepted_labels, labels_at, spread_of_labels
from shapewright.db.models import current_model
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.color import SPACE_LABELS, channel_correlations, to_image
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.images import read_image
from shapewright.engine.records import Array, Image, Points, Problem, Progress, Sample
from shapewright.engine.segmentation import mask_of, outline
from shapewright.engine.shape.frame import is_reflected
from shapewright.engine.shape.model import build_shape_model
from shapewright.engine.shape.warp import Warp, build_warp
from shapewright.workbench.tasks.held_out import mean_of_present
from shapewright.workbench.tasks.parallel import map_in_threads
from shapewright.workbench.tasks.result_tables import ResultTable
from shapewright.workbench.tasks.thumbnails import shrink
from shapewright.workbench.tasks.training import open_model

COLOR_SPACES = tuple(name for name in SPACE_LABELS if name != "gray")
"""The spaces with three channels."""
PAPER_TOTALS = {
    "rgb": (0.91, 0.07),
    "klt": (0, 0),
    "i1i2i3": (0.35, 0.15),
    "lalphabeta": (0.44, 0.13),
}
"""The mean and deviation of the total correlation in Table 1 of Ionita and Corcoran."""
PAIRS = ("ρ12", "ρ13", "ρ23", "Total")
_PHOTO_SIDE = 640
_TEMPLATE_SIDE = 240
_TEMPLATE_LABELS = 32
_CORRELATED_PIXELS = 30_000


@dataclass(frozen=True, eq=False)
class Photo:
    """A reduced copy, and where its object is."""

    image: Image
    hull: Points | None
    hull_of: str = ""
    """`fitted` or `labelled`."""

    def region(self) -> Array | None:
        mask = mask_of([] if self.hull is None else [self.hull], self.image.shape[1::-1])
        return mask if mask.any() else None


@dataclass(frozen=True, eq=False)
class Template:
    warp: Warp
    texture: Image
    """`(p, 3)`."""


@dataclass(frozen=True, eq=False)
class Correlations:
    values: Array
    """`(images, COLOR_SPACES, 4)`: absolute ρ12, ρ13, ρ23 and their mean; NaN where undefined."""
    problems: Sequence[Problem]

    @property
    def means(self) -> Array:
        return mean_of_present(self.values, axis=0)

    @property
    def deviations(self) -> Array:
        return np.sqrt(mean_of_present((self.values - self.means) ** 2, axis=0))

    @property
    def defined(self) -> Array:
        """For each space, on how many images the total is defined."""
        return np.isfinite(self.values[..., 3]).sum(axis=0)

    def table(self) -> ResultTable:
        """For people: each cell a mean ± deviation, with the paper's total beside ours."""
        rows = [
            [
                SPACE_LABELS[space],
                *map(spelled, self.means[index], self.deviations[index]),
                spelled(*PAPER_TOTALS[space]) if space in PAPER_TOTALS else None,
                int(self.defined[index]),
            ]
            for index, space in enumerate(COLOR_SPACES)
        ]
        return ResultTable(["Space", *PAIRS, "Paper's total", "Photos"], rows)

    def numbers(self) -> ResultTable:
        names = [f"{of}_{kind}" for of in ("r12", "r13", "r23", "total") for kind in ("mean", "sd")]
        numbers = np.dstack([self.means, self.deviations]).reshape(-1, 8).round(4).tolist()
        rows = zip(COLOR_SPACES, numbers, self.defined.tolist(), strict=True)
        return ResultTable(["space", *names, "photos"], [[s, *row, n] for s, row, n in rows])


def spelled(correlation: float, deviation: float | None = None) -> str:
    if np.isnan(correlation):
        return "undefined"
    return f"{correlation:z.2f}" + ("" if deviation is None else f" ± {deviation:.2f}")


def open_photo(project: Project, record: ImageRecord) -> Photo:
    """With the hull of the current model's fit, or else of the label."""
    labels = accepted_labels(project, ImageFilter(ids=[record.id]))
    image, shape, kind = read_image(record.path), None, ""
    if labels:
        shape, kind = labels[0].sample.points, "labelled"
    # The page has a use without a model, so one whose file is lost does not stop it.
    with suppress(ShapewrightError):
        if (model := current_model(project)) and (fit := open_model(model).fit(image)).ok:
            shape, kind = fit.points, "fitted"
    small = shrink(image, _PHOTO_SIDE)
    scale = np.divide(small.shape[1::-1], image.shape[1::-1])
    return Photo(small, None if shape is None else outline((shape + 0.5) * scale - 0.5), kind)


def mean_template(project: Project) -> Template | None:
    """The mean texture of some labels from all over the project. None if they enclose nothing."""
    if (stored := current_scheme(project)) is None:
        return None
    return _template(project, spread_of_labels(project, _TEMPLATE_LABELS), stored.id)


@lru_cache(maxsize=2)
def _template(project: Project, revisions: tuple[int, ...], scheme_id: int) -> Template | None:
    samples = [label.sample for label in labels_at(project, revisions).values()]
    if not samples:
        return None
    shapes = np.array([sample.points for sample in samples])
    shapes = shapes[:, np.isfinite(shapes).all(axis=2).any(axis=0)]
    usable = np.isfinite(shapes).all(axis=2).sum(axis=1) > 2
    if not usable.any():
        return None
    # Left and right wings would cancel each other out, so the mean shape takes those of one hand.
    fullest = shapes[np.isfinite(shapes).sum(axis=(1, 2)).argmax()]
    usable &= [not is_reflected(shape, fullest) for shape in shapes]
    model = build_shape_model(shapes[usable])
    try:
        warp = build_warp(model.mean, _TEMPLATE_SIDE)
    except ShapewrightError:
        return None

    def texture(index: int) -> Array | None:
        with suppress(ShapewrightError):
            return warp.texture(read_image(str(samples[index].path)), model.complete(shapes[index]))
        return None

    found = [t for t in map_in_threads(texture, np.flatnonzero(usable).tolist()) if t is not None]
    return Template(warp, to_image(np.mean(found, axis=0))) if found else None


def correlate(
    images: Sequence[ImageRecord], samples: Sequence[Sample] | None, progress: Progress
) -> Correlations:
    """Over each whole image, or with `samples` over each of their hulls."""
    parts: list[tuple[Path, str, bytes]] = [(image.path, image.name, b"") for image in images]
    if samples is not None:
        parts = [(s.path, s.name, outline(s.points).tobytes()) for s in samples if s.path]

    def one(part: tuple[Path, str, bytes]) -> Array | Problem:
        path, name, hull = part
        try:
            return _correlations(path, hull)
        except ShapewrightError as error:
            return Problem(name, str(error).replace(str(path), "The file", 1))

    results = map_in_threads(one, parts, progress, "Image")
    values = np.array([result for result in results if not isinstance(result, Problem)])
    problems = [result for result in results if isinstance(result, Problem)]
    return Correlations(values.reshape(-1, len(COLOR_SPACES), 4), problems)


@lru_cache(maxsize=50_000)
def _correlations(path: Path, hull: bytes) -> Array:
    """A project's images never change under their path."""
    image = read_image(path)
    pixels = image.reshape(-1, 3)
    if hull:
        pixels = image[mask_of([np.frombuffer(hull).reshape(-1, 2)], image.shape[1::-1])]
    if not len(pixels):
        raise ShapewrightError("Its landmarks enclose no pixel of the image.")
    # Picked, not averaged: a reduced copy would have less noise, and so other correlations.
    if len(pixels) > _CORRELATED_PIXELS:
        pixels = pixels[np.random.default_rng(0).integers(len(pixels), size=_CORRELATED_PIXELS)]
    return np.abs([channel_correlations(pixels, space) for space in COLOR_SPACES])
