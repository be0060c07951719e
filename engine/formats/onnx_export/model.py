"""The whole graph, from an image and a box: the twin of `Locator.from_box` around the cascade."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import onnx

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.calibration import FAILS_BELOW, SCORE_STEEPNESS
from shapewright.engine.fitting.cascade.stage import Cascade
from shapewright.engine.fitting.locating import CONVINCING, SETTLED, WHOLE_IMAGE, Locator
from shapewright.engine.fitting.model import Model
from shapewright.engine.fitting.placement import THINNEST_BOX
from shapewright.engine.formats.onnx_export.cascade import refine, size_of_image
from shapewright.engine.formats.onnx_export.graph import FLOAT, Graph, Tensor
from shapewright.engine.records import Box, Points
from shapewright.engine.shape.frame import is_reflected

_UNIT_BOX = (-0.5, -0.5, 1.0, 1.0)
_LARGEST_BOX = 1e9


@dataclass(frozen=True, eq=False)
class _Starts:
    shapes: Tensor
    """`(k, n, 2)`, in the order to try them."""
    flipped: Tensor
    """`(k,)`: 1 for the mirror images."""
    continues: Tensor
    """`(k,)`: which only stand in for the best fit so far."""
    enough: Tensor
    """`(k,)`: the quality at which the starts after this one are not tried."""
    first: Tensor
    """Those before it are only for a box that covers the whole image."""


def build_graph(model: Model) -> onnx.ModelProto:
    """`image` and `box` in; `points`, `uncertainty` and `score` out."""
    cascade, calibration, n = model.fitter, model.calibration, model.scheme.n_points
    if not isinstance(cascade, Cascade):
        raise ShapewrightError(
            f"Only a cascade can be written as ONNX, and this model's method is "
            f"{model.summary.method}. Train one with the method cascade, or use this model's "
            ".npz file from Python."
        )
    graph = Graph()
    image = graph.input("image", onnx.TensorProto.UINT8, ["height", "width", 3])
    box = graph.input("box", FLOAT, [4])
    starts = _starts(model, image, box)

    def attempt(round: Tensor, *best: Tensor) -> list[Tensor]:
        index = starts.first + round
        continues = starts.continues.take(index)
        start = continues.where(best[0], starts.shapes.take(index))
        mirrored = continues.where(best[2], starts.flipped.take(index))
        flipped = mirrored > 0.0
        points, spreads, match = refine(cascade, image, start, flipped)
        chance, usual = calibration.chance_match, calibration.usual_match
        quality = (match - chance) / (usual - chance)
        better, found = quality > best[-1], (points, spreads, mirrored, quality)
        kept = list(map(better.where, found, best))
        return [kept[-1] < starts.enough.take(index), *kept]

    # A graph cannot raise, so a box that `Model.fit` would refuse gives NaN and a score of 0.
    usable = (box.part(2).reduce("Min") > 0.0) & (box.reduce("L1") < _LARGEST_BOX)
    nothing = [np.full((n, 2), np.nan), np.full(n, np.nan), 0.0, -np.inf]
    rounds = starts.enough.op("Size") - starts.first
    points, spreads, _, quality = graph.loop(rounds, usable, nothing, attempt)
    score = (2.0 * SCORE_STEEPNESS * (quality - FAILS_BELOW)).op("Sigmoid")
    proto = graph.finish(
        "cascade",
        points=(points, [n, 2]),
        uncertainty=(spreads * calibration.radius, [n]),
        score=(score, []),
    )
    onnx.helper.set_model_props(proto, {"scheme": json.dumps(model.scheme.to_json())})
    return proto


def _starts(model: Model, image: Tensor, box: Tensor) -> _Starts:
    graph, placement, is_face = image.graph, model.placement, bool(model.scheme.is_face)
    no_image = np.zeros((1, 1), np.uint8)
    locator = Locator(no_image, model.fitter, placement, model.calibration, is_face)

    def in_both_hands(shapes: Iterable[Points]) -> Points:
        return np.array(list(locator.in_both_hands(shapes)))

    def at_every_turn(place: Callable[[Box, float], Points]) -> Points:
        """The last is a stand-in, for continuing from the best of them."""
        shapes = in_both_hands(place(_UNIT_BOX, turn) for turn in placement.turns)
        return np.r_[shapes, shapes[:1]]

    turned = at_every_turn(placement.in_box)
    retries = in_both_hands(locator.retries_in(_UNIT_BOX, placement.turns[0]))
    every_turn = [np.inf] * (len(turned) - 2) + [SETTLED, CONVINCING]
    units, enough = np.r_[turned, retries], every_turn + [CONVINCING] * len(retries)
    shapes = _into_box(units, box.part(0, 2), box.part(2))
    if is_face:
        first = graph.constant(0)
    else:
        filling = at_every_turn(placement.in_detection)
        size = size_of_image(image).cast(FLOAT)
        whole = _into_box(filling, graph.constant([0.0, 0.0]), size)
        shapes = graph.op("Concat", whole, shapes, axis=0)
        units, enough = np.r_[filling, units], every_turn + enough
        covers = box.part(2).reduce("Prod") >= WHOLE_IMAGE * size.reduce("Prod")
        first = covers.where(0, len(filling))
    flipped = placement.either_hand & is_reflected(units, placement.reference)
    continues = np.equal([np.inf, *enough[:-1]], SETTLED)
    constant = graph.constant
    return _Starts(shapes, constant(flipped * 1.0), constant(continues), constant(enough), first)


def _into_box(shapes: Points, corner: Tensor, size: Tensor) -> Tensor:
    longer = size.reduce("Max")
    side = (longer * size.reduce("Min").at_least(longer * THINNEST_BOX)).op("Sqrt")
    return shapes * side + (corner + size / 2.0)
