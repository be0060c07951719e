"""A model for other programs: the cascade as ONNX, or the shape model as JSON."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from shapewright.db.labels import labels_at, spread_of_labels
from shapewright.db.project import Project
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import atomic_write
from shapewright.engine.fitting.locating import WHOLE_IMAGE
from shapewright.engine.fitting.model import Model
from shapewright.engine.formats.shape_json import is_shape_model_json, shape_model_json
from shapewright.engine.images import read_image
from shapewright.engine.records import Box, Image
from shapewright.engine.training import load_model

_PHOTOS_CHECKED = 6
_CONTENTS = {".onnx": "the cascade", ".json": "the shape model"}


def checked_onnx(model: Model, photos: Iterable[tuple[Image, Box]] = ()) -> tuple[bytes, str]:
    """The graph, and a sentence on how closely it agreed with the model."""
    from shapewright.engine.formats.onnx_export.check import check
    from shapewright.engine.formats.onnx_export.model import build_graph

    graph = build_graph(model).SerializeToString()
    apart = check(graph, model, photos).points
    return graph, (
        f"Checked in onnxruntime on {len(apart)} images: its points are a median of "
        f"{np.median(apart):.4f} pixels from the model's own."
    )


def some_photos(project: Project, model: Model) -> Iterator[tuple[Image, Box]]:
    """A few of the project's photos, each with a box around a labelled object."""
    for label in labels_at(project, spread_of_labels(project, _PHOTOS_CHECKED)).values():
        path, points = label.sample.path, label.sample.points
        if path is None or np.isnan(points).any() or not np.ptp(points, axis=0).all():
            continue
        with suppress(ShapewrightError):
            image, box = read_image(path), model.placement.box_of(points)
            # Given most of an image, the model may search all over it, and the graph does not.
            if model.scheme.is_face or box[2] * box[3] < WHOLE_IMAGE * image[..., 0].size:
                yield image, box


def export_model(source: Path, out: Path, overwrite: bool = False) -> str:
    """Write what `out`'s suffix names, and say what was done."""
    suffix = out.suffix.lower()
    if suffix not in _CONTENTS or out.is_dir():
        choices = " or ".join(f"in {ending} for {what}" for ending, what in _CONTENTS.items())
        raise ShapewrightError(f"{out} is no place for an export. Name a file that ends {choices}.")
    # COCO and LJSON landmarks end in .json too.
    if suffix == ".json" and not overwrite and out.exists() and not is_shape_model_json(out):
        raise ShapewrightError(
            f"Nothing was written, because it would replace {out}, which is no shape model. "
            "Write somewhere else, or add --overwrite."
        )
    model, checked = load_model(source), ""
    if suffix == ".json":
        data = shape_model_json(model.shape_model, model.scheme)
    else:
        try:
            data, checked = checked_onnx(model)
        except ShapewrightError as error:
            raise ShapewrightError(f"{source}: {error}") from None
    atomic_write(out, data)
    return f"Wrote {_CONTENTS[suffix]} to {out}. {checked}".strip()
