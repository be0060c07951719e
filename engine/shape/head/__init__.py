"""The built-in 3D head: a symmetric mesh, linear in named shape and action units.

Lengths are millimeters. Seen from the front, x runs right, y down and z away from the viewer,
with the origin midway between the pupils.
"""

from shapewright.engine.shape.head.camera import Camera, Pose
from shapewright.engine.shape.head.mesh import Head, build_head

__all__ = ["Camera", "Head", "Pose", "build_head"]
