"""The shape model as plain JSON, for any language."""

import json
from pathlib import Path

from shapewright.engine.records import Scheme
from shapewright.engine.shape.model import ShapeModel

FORMAT, VERSION = "shapewright-shape-model", 1


def shape_model_json(model: ShapeModel, scheme: Scheme) -> bytes:
    """A shape is `mean + sum(b[k] * sqrt(variances[k]) * modes[k])`, with x right and y down."""
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "scheme": scheme.to_json(),
        "mean": model.mean.tolist(),
        "modes": model.modes.tolist(),
        "variances": model.variances.tolist(),
        "total_variance": float(model.total_variance),
    }
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def is_shape_model_json(path: Path) -> bool:
    with path.open("rb") as file:
        return FORMAT.encode() in file.read(100)
