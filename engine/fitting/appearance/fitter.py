"""Fitting by texture: read the residual, step by the regressor, repeat (eq. 11 to 14)."""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Self

import numpy as np

from shapewright.engine.fitting.appearance.coloring import Coloring
from shapewright.engine.fitting.appearance.portrait import Portrait
from shapewright.engine.fitting.appearance.shapes import ShapeSpace
from shapewright.engine.fitting.appearance.texture import Reading, TextureModel, surroundings
from shapewright.engine.fitting.appearance.view import COLORS, View
from shapewright.engine.fitting.fitter import Trace
from shapewright.engine.records import Array, Image, Points
from shapewright.engine.shape.procrustes import to_complex, to_points

_STEP_SIZES = (1.0, 0.5, 0.25)
_MOST_STEPS = 4
# A root mean square movement, in texture pixels.
_SETTLED = 0.05
_LEAST_VISIBLE = 0.4


class Stop(Enum):
    NO_GAIN = "no step lowered the error"
    SETTLED = "the shape stopped moving"
    STEP_LIMIT = "it used all its steps"
    OUTSIDE = "most of the object is outside the photo"


@dataclass(frozen=True, eq=False)
class Level:
    texture: TextureModel
    regressor: Array
    """`(4 + k, p * bands)`: −R of eq. 14, from a residual to a change of pose and modes."""
    prior: Array
    """`(4 + k, k + 1)`: what the current mode weights, and a constant, add to that change."""

    def change(self, reading: Reading, weights: Array) -> Array:
        return self.regressor @ reading.residual.ravel() + self.prior @ np.append(weights, 1)


@dataclass(frozen=True, eq=False)
class Descent:
    """The work of one level."""

    texture: TextureModel
    shapes: list[Array]
    """Complex: the shape that it was given, then that after each step."""
    readings: list[Reading]
    stop: Stop


@dataclass(frozen=True, eq=False)
class TextureFitter:
    shapes: ShapeSpace
    levels: tuple[Level, ...]
    """Coarse to fine."""
    portrait: Portrait
    fast = False

    @property
    def coloring(self) -> Coloring:
        return self.levels[-1].texture.coloring

    def recolored(self, coloring: Coloring) -> Self:
        """The same templates and regressors, with another treatment of color."""
        levels = (replace(x, texture=replace(x.texture, coloring=coloring)) for x in self.levels)
        return replace(self, levels=tuple(levels))

    def refine(self, image: Image, start: Points, near: bool = False) -> Trace:
        descents = self.descend(image, start, near)
        steps = [shape for descent in descents for shape in descent.shapes[1:]]
        last = descents[-1]
        match = 0.0 if last.stop is Stop.OUTSIDE else _match(last.texture, last.readings[-1])
        spread = abs(last.texture.step(last.shapes[-1])) * (1.2 - match)
        stages = to_points(np.array([descents[0].shapes[0], *steps]))
        return Trace(stages, np.full(len(start), spread), match)

    def descend(self, image: Image, start: Points, near: bool = False) -> list[Descent]:
        """`refine`, with everything that it saw on the way."""
        levels, shape = self.levels[len(self.levels) // 2 if near else 0 :], to_complex(start)
        source = surroundings(image, shape, levels[0].texture, levels[-1].texture)
        descents = []
        for level in levels:
            descents.append(self._descend(level, level.texture.view(source, shape), shape))
            shape = descents[-1].shapes[-1]
        return descents

    def _descend(self, level: Level, view: View, start: Array) -> Descent:
        shapes, readings = [start], [level.texture.read(view, start)]
        while not (stop := _reason_to_stop(shapes, readings[-1], abs(view.step))):
            change = level.change(readings[-1], self.shapes.weights(shapes[-1]))
            for size in _STEP_SIZES:
                moved = self.shapes.changed(shapes[-1], size * change)
                reading = level.texture.read(view, moved)
                # A level's first step is the one that it was trained for, and is always taken.
                if len(shapes) == 1 or reading.error < readings[-1].error:
                    break
            else:
                return Descent(level.texture, shapes, readings, Stop.NO_GAIN)
            shapes.append(moved)
            readings.append(reading)
        return Descent(level.texture, shapes, readings, stop)


def _reason_to_stop(shapes: list[Array], reading: Reading, pixel: float) -> Stop | None:
    if np.count_nonzero(reading.visible) < _LEAST_VISIBLE * len(reading.visible):
        return Stop.OUTSIDE
    if len(shapes) > 1:
        movement = np.linalg.norm(shapes[-1] - shapes[-2]) / np.sqrt(len(shapes[-1]))
        if movement < _SETTLED * pixel:
            return Stop.SETTLED
    return Stop.STEP_LIMIT if len(shapes) > _MOST_STEPS else None


def _match(model: TextureModel, reading: Reading) -> float:
    """How well the photo's slopes of brightness agree with the template's, from −1 to 1.

    The error itself would not do: a blank wall is closer to the template than many faces are.
    """
    seen = model.warp.picture(reading.visible)
    seen = seen[1:, 1:] & seen[:-1, 1:] & seen[1:, :-1]

    def slopes(texture: Array) -> Array:
        picture = model.warp.picture(texture[:, :COLORS].sum(axis=1))
        slope = (np.diff(picture, axis=1)[1:] + 1j * np.diff(picture, axis=0)[:, 1:])[seen]
        return slope / np.sqrt(np.abs(slope) + 1)

    photo, template = slopes(reading.texture), slopes(model.template)
    lengths = np.linalg.norm(photo) * np.linalg.norm(template)
    return float(np.vdot(photo, template).real / (lengths + 1))
