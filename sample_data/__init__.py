"""Rendered faces with exact landmarks: the sample project's photos, and ground truth for tests."""

from shapewright.sample_data.casting import (
    random_expression,
    random_identity,
    random_light,
    random_portrait,
    random_pose,
)
from shapewright.sample_data.faces import write_faces
from shapewright.sample_data.portrait import Expression, Framing, Identity, Light, Portrait
from shapewright.sample_data.renderer import Rendering, render

__all__ = [
    "Expression",
    "Framing",
    "Identity",
    "Light",
    "Portrait",
    "Rendering",
    "random_expression",
    "random_identity",
    "random_light",
    "random_portrait",
    "random_pose",
    "render",
    "write_faces",
]
