"""Learning templates and texture modes from the textures under the true landmarks."""

from dataclasses import dataclass, replace

import numpy as np

from shapewright.engine.color import to_image
from shapewright.engine.fitting.appearance.coloring import Coloring
from shapewright.engine.fitting.appearance.pictures import Picture
from shapewright.engine.fitting.appearance.portrait import Portrait, portrait_warp
from shapewright.engine.fitting.appearance.texture import TextureModel
from shapewright.engine.fitting.appearance.view import COLORS, EDGE_BANDS
from shapewright.engine.records import Array, Points
from shapewright.engine.shape.procrustes import to_points
from shapewright.engine.shape.warp import Warp


@dataclass(frozen=True, eq=False)
class TextureSource:
    pictures: list[Picture]
    chosen: Picture | None
    """The picture whose texture is the template; None takes the mean of all."""
    coloring: Coloring
    n_modes: int
    """0 makes a fixed template of colors alone."""

    def model(self, warp: Warp) -> TextureModel:
        blank = np.zeros((len(warp.matrix), COLORS + EDGE_BANDS * bool(self.n_modes)), np.float32)
        no_modes = np.zeros((0, blank.size), np.float32)
        model = TextureModel(warp, self.coloring, blank, no_modes, np.zeros(0))
        textures = [each.textures(model, each.truth[None])[0][0] for each in self._averaged]
        model = replace(model, template=np.mean(textures, axis=0))
        if not self.n_modes:
            return model
        rows = self._differences(model)
        _, singular, axes = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
        deviations = singular[: self.n_modes] / np.sqrt(len(rows))
        return replace(model, modes=axes[: self.n_modes].copy(), deviations=deviations)

    def portrait(self, reference: Points, model: TextureModel) -> Portrait:
        """A mode is a blend of the training textures. The same blend of larger ones shows it."""
        warp = portrait_warp(reference)

        def textures(pictures: list[Picture]) -> list[Array]:
            return [warp.texture(each.image, to_points(each.truth)) for each in pictures]

        template = np.mean(textures(self._averaged), axis=0)
        modes = np.zeros((self.n_modes, *warp.mask.shape, COLORS), np.int8)
        if self.n_modes:
            weights = self._differences(model) @ model.modes.T
            weights = (weights - weights.mean(axis=0)) / (model.deviations + 1e-6) / len(weights)
            matched = [
                transfer.toward(template) if (transfer := self.coloring.transfer(each)) else each
                for each in textures(self.pictures)
            ]
            modes[:, warp.mask] = np.rint(np.tensordot(weights.T, matched, 1)).clip(-127, 127)
        return Portrait(reference, to_image(warp.picture(template)), modes)

    @property
    def _averaged(self) -> list[Picture]:
        return [self.chosen] if self.chosen else self.pictures

    def _differences(self, model: TextureModel) -> Array:
        """`(m, p * bands)`: each picture's residual from the template alone."""
        fixed = replace(model, modes=model.modes[:0], deviations=model.deviations[:0])
        read = (each.textures(fixed, each.truth[None]) for each in self.pictures)
        return np.array([fixed.compare(each[0], seen[0]).residual.ravel() for each, seen in read])
