"""What the object looks like at one resolution, and how a photo differs from that (eq. 11)."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from shapewright.engine.color import ColorTransfer
from shapewright.engine.fitting.appearance.coloring import Coloring
from shapewright.engine.fitting.appearance.view import (
    COLORS,
    Halvings,
    View,
    halvings_around,
    view_of,
)
from shapewright.engine.records import Array, Image
from shapewright.engine.shape.frame import pose
from shapewright.engine.shape.procrustes import to_complex, to_points
from shapewright.engine.shape.warp import Warp

# A view is this much wider than the texture, so that the shape has room to move in it.
_VIEW_ROOM = 1.4
# In gray levels. A channel that varies no more than this must not be amplified.
_NOISE = 0.5


@dataclass(frozen=True, eq=False)
class Reading:
    """A photo's texture under one shape, beside the model's. Textures are `(p, bands)`."""

    texture: Array
    template: Array
    """With its colors adapted to the photo."""
    residual: Array
    """At the template's own contrast, less what the modes explain; 0 outside the photo."""
    visible: Array

    @property
    def error(self) -> float:
        """The root mean square of the residual over the visible pixels, in gray levels."""
        count = np.count_nonzero(self.visible) * self.residual.shape[1]
        return float(np.sqrt(np.vdot(self.residual, self.residual) / max(count, 1)))


@dataclass(frozen=True, eq=False)
class TextureModel:
    warp: Warp
    coloring: Coloring
    template: Array
    """`(p, bands)` float32: RGB, then the edge bands of an appearance model."""
    modes: Array
    """`(k, p * bands)`, orthonormal; none for a fixed template."""
    deviations: Array
    """`(k,)`: of the training textures along each mode."""

    def __post_init__(self) -> None:
        pixels, modes = np.count_nonzero(self.warp.mask), len(self.deviations)
        if {len(self.template), len(self.warp.matrix)} != {pixels}:
            raise ValueError("The template does not fit its warp.")
        if self.modes.shape != (modes, self.template.size):
            raise ValueError("The texture modes do not fit the template.")

    @cached_property
    def hull(self) -> Array:
        """`(p,)`: the pixels within the landmarks, whose colors are the object's own."""
        inside = np.zeros(self.warp.mask.shape, np.uint8)
        cv2.fillConvexPoly(inside, cv2.convexHull(np.rint(self.warp.reference).astype(np.int32)), 1)
        return inside[self.warp.mask] > 0

    @cached_property
    def _transfer(self) -> ColorTransfer | None:
        return self.coloring.transfer(self.template[:, :COLORS], self.hull)

    @cached_property
    def _centered(self) -> Array:
        reference = to_complex(self.warp.reference)
        return reference - reference.mean()

    def step(self, shape: Array) -> complex:
        """One texture pixel to the right, in the photo."""
        return complex(pose(self._centered, shape)[0][0])

    def view(self, source: Halvings, shape: Array) -> View:
        step, size = self.step(shape), len(self.warp.mask)
        off_center = complex(*((size - 1) / 2 - self.warp.reference.mean(axis=0)))
        center, edges = complex(shape.mean()) + step * off_center, self.template.shape[1] > COLORS
        return view_of(source, center, step, int(size * _VIEW_ROOM), self.coloring.gray, edges)

    def textures(self, view: View, shapes: Array) -> tuple[Array, Array]:
        """`(m, p, bands)` under `(m, n)` complex shapes, and which pixels are in the photo."""
        positions = self.warp.matrix @ to_points(shapes).astype(np.float32)
        return view.read(positions.view(np.complex64)[..., 0])

    def read(self, view: View, shape: Array) -> Reading:
        textures, visible = self.textures(view, shape[None])
        return self.compare(textures[0], visible[0])

    def compare(self, texture: Array, visible: Array) -> Reading:
        template, residual = self.template, texture - self.template
        seen = self.hull & visible
        if self._transfer and seen.any():
            template = template.copy()
            template[:, :COLORS], matched = _adapt(self._transfer, texture[:, :COLORS], seen)
            residual[:, :COLORS] = matched - self.template[:, :COLORS]
        residual[~visible] = 0
        if len(self.modes):
            residual -= (self.modes @ residual.ravel() @ self.modes).reshape(residual.shape)
            residual[~visible] = 0
        return Reading(texture, template, residual, visible)


def _adapt(transfer: ColorTransfer, colors: Array, seen: Array) -> tuple[Array, Array]:
    """The template in the photo's colors, and the plain template plus the photo's difference.

    The transfer stretched each channel, and so the difference too. That is undone here, or one
    regressor's steps would be too short in a dim photo and too long under a strong cast.
    """
    space = transfer.space
    adapted, values = transfer.toward(colors[seen]), space.from_rgb(colors)
    deviation = cv2.meanStdDev(values[None], mask=seen.view(np.uint8)[None])[1][:, 0]
    noise = _NOISE * space.level
    gain = ((transfer.deviation + noise) / (deviation + noise)).astype(np.float32)
    return adapted, space.to_rgb(transfer.values + (values - space.from_rgb(adapted)) * gain)


def surroundings(image: Image, shape: Array, coarse: TextureModel, fine: TextureModel) -> Halvings:
    """The part of the photo that the levels from `coarse` to `fine` can need around a shape."""
    step = abs(coarse.step(shape))
    radius = 0.6 * _VIEW_ROOM * len(coarse.warp.mask) * step
    return halvings_around(image, complex(shape.mean()), radius, abs(fine.step(shape)), step)
