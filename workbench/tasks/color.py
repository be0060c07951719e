"""What the Color page shows of a project: a photo, the mean texture, and transfer between them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import ImageColor

from shapewright.db.images import ImageFilter, ImageRecord
from shapewright.db.labels import accepted_labels, labels_at, spread_of_labels
from shapewright.db.models import current_model
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.color import SPACE_LABELS, ColorTransfer, to_image
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.images import read_image
from shapewright.engine.records import Array, Image, Points
from shapewright.engine.segmentation import mask_of, outline
from shapewright.engine.shape.frame import is_reflected
from shapewright.engine.shape.model import build_shape_model
from shapewright.engine.shape.warp import Warp, build_warp
from shapewright.workbench.tasks.parallel import map_in_threads
from shapewright.workbench.tasks.thumbnails import shrink
from shapewright.workbench.tasks.training import open_model

COLOR_SPACES = tuple(name for name in SPACE_LABELS if name != "gray")
"""The spaces with three channels."""
_PHOTO_SIDE = 640
_TEMPLATE_SIDE = 240
_TEMPLATE_LABELS = 32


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

    def picture(self, colors: Image) -> Image:
        """`(p, 3)` colors in the template's shape, as RGBA."""
        return self.warp.picture(np.c_[colors, np.full(len(colors), 255, np.uint8)])

    def adapted(self, space: str, sources: Iterable[Array]) -> list[Image]:
        """Its picture in the colors of each source."""
        prepared = ColorTransfer.of(self.texture, space)
        return [self.picture(to_image(prepared.toward(source))) for source in sources]


@dataclass(frozen=True)
class Recoloring:
    space: str
    reach: float | None = None
    distance: str = "euclidean"
    color: str | None = None
    """Such as `#56B4E9`, for single-color transfer."""

    def apply(self, target: Image, region: Array | None, source: Array) -> tuple[Array, Image]:
        """The influence map and the recolored target, whose `region` gives its statistics."""
        prepared = ColorTransfer.of(target, self.space, self.reach, self.distance, region)
        influence = np.ones(target.shape[:-1]) if prepared.influence is None else prepared.influence
        if self.color is None:
            return influence, to_image(prepared.toward(source))
        return influence, to_image(prepared.toward_color(np.array(ImageColor.getrgb(self.color))))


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
