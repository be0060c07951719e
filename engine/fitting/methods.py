"""The fitting methods, and the kinds of record that their model files may hold."""

from shapewright.engine.fitting.adapted import Adapted
from shapewright.engine.fitting.appearance.coloring import Coloring
from shapewright.engine.fitting.appearance.fitter import Level, TextureFitter
from shapewright.engine.fitting.appearance.portrait import Portrait
from shapewright.engine.fitting.appearance.shapes import ShapeSpace
from shapewright.engine.fitting.appearance.texture import TextureModel
from shapewright.engine.fitting.appearance.trainer import AAM, TEMPLATE
from shapewright.engine.fitting.calibration import Calibration
from shapewright.engine.fitting.cascade.stage import Cascade, Stage
from shapewright.engine.fitting.cascade.trainer import CASCADE
from shapewright.engine.fitting.fitter import Method
from shapewright.engine.fitting.model import Model, Summary
from shapewright.engine.fitting.objective.fitter import ObjectiveFitter, ObjectiveLevel
from shapewright.engine.fitting.objective.trainer import OBJECTIVE
from shapewright.engine.fitting.objective.trees import ModelTrees
from shapewright.engine.fitting.placement import Placement
from shapewright.engine.records import Scheme
from shapewright.engine.shape.model import ShapeModel
from shapewright.engine.shape.warp import Warp

METHODS: dict[str, Method] = {
    "cascade": CASCADE,
    "template": TEMPLATE,
    "aam": AAM,
    "objective": OBJECTIVE,
}

STORED_KINDS = (
    *(Model, Scheme, ShapeModel, Summary, Placement, Calibration),
    *(Adapted, Cascade, Stage),
    *(TextureFitter, Level, ShapeSpace, TextureModel, Coloring, Portrait, Warp),
    *(ObjectiveFitter, ObjectiveLevel, ModelTrees),
)
