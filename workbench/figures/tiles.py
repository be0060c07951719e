"""The gallery pictures of a project's images, of an import, and of held-out fits, as JPEG."""

from collections.abc import Sequence

import numpy as np

from shapewright.db.images import ImageRecord
from shapewright.db.objects import objects_in
from shapewright.db.project import Project
from shapewright.db.schemes import current_scheme
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.images import encode_image, read_image
from shapewright.engine.records import Box
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer, around, tile
from shapewright.workbench.tasks.import_plan import PlannedImage
from shapewright.workbench.tasks.parallel import map_in_threads
from shapewright.workbench.tasks.thumbnails import thumbnail

_NO_PICTURE = np.full((2, 2, 3), 90, np.uint8)
_SMALL_SHARE = 0.3
"""An object below this share of its image would be a blur if cut from the thumbnail."""


def gallery_tiles(project: Project, images: Sequence[ImageRecord], zoom: bool) -> list[bytes]:
    """Each image under its landmarks: accepted ones in one color, drafts in another."""
    stored = current_scheme(project)
    objects = objects_in(project, [image.id for image in images])

    def draw(image: ImageRecord) -> bytes:
        layers = [
            Layer(
                record.head.landmarks.arranged(stored.point_ids).points,
                stored.scheme,
                style.LABEL if record.head.state == "accepted" else style.FIT,
            )
            for record in objects[image.id]
            if stored
        ]
        return image_tile(project, image, layers, zoom)

    return map_in_threads(draw, images)


def image_tile(project: Project, image: ImageRecord, layers: Sequence[Layer], zoom: bool) -> bytes:
    """If the image's file is lost, its landmarks still show, on gray."""
    region = _region(layers) if zoom else None
    small = region is not None and max(region[2:]) < _SMALL_SHARE * max(image.width, image.height)
    try:
        picture = read_image(image.path) if small else thumbnail(project, image)
    except ShapewrightError:
        picture = _NO_PICTURE
    return encode_image(
        tile(picture, layers, full_size=(image.width, image.height), region=region), ".jpg"
    )


def import_tile(image: PlannedImage) -> bytes:
    """The imported points, over the project's own where the two differ."""
    layers = [
        Layer(arrival.existing_points, arrival.sample.scheme, style.ALERT)
        for arrival in image.conflicts
        if arrival.existing_points is not None
    ]
    layers += [Layer(arrival.sample.points, arrival.sample.scheme) for arrival in image.arrivals]
    return encode_image(tile(read_image(image.found.path), layers, region=_region(layers)), ".jpg")


def _region(layers: Sequence[Layer]) -> Box | None:
    shapes = [layer.points for layer in layers if np.isfinite(layer.points).all(1).sum() > 1]
    return around(*shapes) if shapes else None
