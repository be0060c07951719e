"""The large tiles of the Review page, as JPEG, with rings around the points to look at."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from shapewright.engine.images import encode_image, read_image
from shapewright.engine.records import Image, Points, Scheme
from shapewright.engine.shape.procrustes import to_points
from shapewright.workbench.figures import style
from shapewright.workbench.figures.overlays import Layer, around, tile
from shapewright.workbench.tasks.proposals import Proposal
from shapewright.workbench.tasks.review import Finding

_SIZE = (480, 360)
_RING_DOTS = 96
_RING = Scheme.numbered(_RING_DOTS)


@lru_cache(maxsize=48)
def finding_tile(finding: Finding) -> bytes:
    """The label over the prediction."""
    sample, suspects = finding.label.sample, list(finding.suspect.points)
    layers = [
        Layer(finding.predicted, sample.scheme, style.FIT),
        Layer(sample.points, sample.scheme),
    ]
    points = sample.points[suspects]
    ringed = [points] if finding.suspect.kind == "out of order" else points[:, None]
    return _ringed_tile(read_image(sample.path or ""), layers, list(ringed))


def proposal_tile(proposal: Proposal, scheme: Scheme) -> bytes:
    """The fits, each with its least certain point ringed."""
    layers = [Layer(found.points, scheme, style.FIT) for found in proposal.suggestions]
    ringed = [found.points[[np.nanargmax(found.radii)]] for found in proposal.suggestions]
    return _ringed_tile(read_image(proposal.image.path), layers, ringed)


def _ringed_tile(image: Image, layers: Sequence[Layer], groups: Sequence[Points]) -> bytes:
    region = around(*(layer.points for layer in layers), margin=0.08) if layers else None
    room = 0.04 * max(region[2:]) if region else 0
    rings = [Layer(_ring(group, room), _RING, "#FFFFFF") for group in groups]
    return encode_image(tile(image, [*layers, *rings], region=region, size=_SIZE), ".jpg")


def _ring(points: Points, room: float) -> Points:
    center = points.mean(axis=0)
    radius = np.linalg.norm(points - center, axis=1).max() + room
    return center + radius * to_points(np.exp(2j * np.pi * np.linspace(0, 1, _RING_DOTS)))
