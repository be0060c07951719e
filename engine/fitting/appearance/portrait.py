"""The template and its modes, large enough to look at. Fitting never reads them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapewright.engine.color import to_image
from shapewright.engine.fitting.appearance.coloring import Coloring
from shapewright.engine.fitting.appearance.view import in_gray
from shapewright.engine.records import Array, Image, Points
from shapewright.engine.shape.warp import Warp, build_warp

_SIDE = 112
# Enough to give landmarks on one line something to show.
_MARGIN = 0.02


@dataclass(frozen=True, eq=False)
class Portrait:
    reference: Points
    template: Image
    """`(side, side, 3)`, in color even for a model that fits in gray."""
    modes: Array
    """`(k, side, side, 3)` int8: what one standard deviation of each mode adds."""

    @cached_property
    def warp(self) -> Warp:
        return portrait_warp(self.reference, len(self.template))

    def instance(self, coloring: Coloring, deviations: Array) -> Image:
        """RGBA: the texture so many standard deviations along each of the first modes."""
        picture = self.template + np.tensordot(deviations, self.modes[: len(deviations)], 1)
        colors = picture[self.warp.mask]
        return with_alpha(self.warp, in_gray(colors) if coloring.gray else colors)

    def adapted(self, coloring: Coloring, image: Image, points: Points) -> Image:
        """RGBA: the template in the colors of the object at `points` (Figure 4a)."""
        template, texture = self.template[self.warp.mask], self.warp.texture(image, points)
        if coloring.gray:
            template, texture = in_gray(template), in_gray(texture)
        transfer = coloring.transfer(template)
        return with_alpha(self.warp, transfer.toward(texture) if transfer else template)


def portrait_warp(reference: Points, side: int = _SIDE) -> Warp:
    return build_warp(reference, side, margin=_MARGIN)


def with_alpha(warp: Warp, colors: Array) -> Image:
    """A `(p, 3)` texture as an RGBA picture that is clear around it."""
    return to_image(warp.picture(np.c_[colors, np.full(len(colors), 255)]))
