"""Head pose and the weak-perspective camera."""

from dataclasses import dataclass, field
from functools import cached_property
from math import atan2, degrees, hypot
from typing import Self

from scipy.spatial.transform import Rotation

from shapewright.engine.records import Array, Points


@dataclass(frozen=True)
class Pose:
    """Angles in degrees. The head first nods (pitch), then turns (yaw), then tilts (roll)."""

    yaw: float = 0.0
    """Positive turns the nose toward the image's right."""
    pitch: float = 0.0
    """Positive looks up."""
    roll: float = 0.0
    """Positive tilts clockwise in the image."""

    @cached_property
    def rotation(self) -> Array:
        """The 3×3 matrix from the head's axes to the camera's."""
        angles = [-self.pitch, -self.yaw, self.roll]
        return Rotation.from_euler("xyz", angles, degrees=True).as_matrix()

    @classmethod
    def from_rotation(cls, rotation: Array) -> Self:
        (xx, _, _), (yx, _, _), (zx, zy, zz) = rotation.tolist()
        yaw, pitch, roll = atan2(zx, hypot(zy, zz)), -atan2(zy, zz), atan2(yx, xx)
        return cls(degrees(yaw), degrees(pitch), degrees(roll))


@dataclass(frozen=True)
class Camera:
    """Weak perspective: `pixel = scale * (rotation @ vertex)[:2] + shift`."""

    pose: Pose = field(default_factory=Pose)
    scale: float = 1.0
    """Pixels a millimeter."""
    shift: tuple[float, float] = (0.0, 0.0)
    """Where the head's origin falls in the image."""

    def project(self, vertices: Array) -> Points:
        """The `(..., 2)` pixels of `(..., 3)` vertices."""
        return self.scale * vertices @ self.pose.rotation[:2].T + self.shift
