"""The records that describe one rendered portrait. Lengths are millimeters."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from shapewright.engine.shape.head import Camera, Pose

Color = tuple[float, float, float]
"""sRGB, from 0 to 1."""


@dataclass(frozen=True)
class Hair:
    color: Color
    length: float
    """0 is a shaved head."""
    volume: float
    """How far it stands off the scalp."""
    curl: float
    """From 0 (straight) to 1 (coiled)."""
    parting: float
    """How far from the middle the hair parts."""
    sweep: float
    """From -1 (falling onto the forehead) to 1 (combed back)."""
    hairline: float
    """Its height above the eyes."""


@dataclass(frozen=True)
class Glasses:
    color: Color
    lens: tuple[float, float]
    """Half the width and half the height."""
    squareness: float
    """The exponent of the lens's outline; 2 is an ellipse."""
    thickness: float


@dataclass(frozen=True)
class Identity:
    """What stays the same between photos of one person. Amounts run from 0 to 1."""

    shape: tuple[float, ...]
    """The weights of the head's shape units."""
    skin: Color
    iris: Color
    lips: Color
    hair: Hair
    brow_thickness: float
    brow_density: float
    lid_fold: float
    """The height of the crease above the upper eyelid."""
    eye_shadow: float
    """How dark the skin around the eyes is."""
    beard: float
    """Stubble up to about 0.5, then a beard."""
    makeup: float
    age: float
    build: float
    """The breadth of the neck and shoulders."""
    glasses: Glasses | None
    seed: int
    """Fixes single hairs, freckles and other small things."""


@dataclass(frozen=True)
class Expression:
    actions: Mapping[str, float] = field(default_factory=dict)
    """Weights of the head's action units by name, such as `{"smile": 0.8}`."""
    gaze: tuple[float, float] = (0.0, 0.0)
    """Degrees right and up from where the head points."""


@dataclass(frozen=True)
class Light:
    """One lamp and the light of the surroundings."""

    azimuth: float = -20.0
    """Degrees from the camera toward the image's right."""
    elevation: float = 25.0
    softness: float = 0.6
    """From 0 (a point) to 1 (a broad window)."""
    ambient: float = 0.4
    """The share of the light that comes from all around."""
    color: Color = (1.0, 1.0, 1.0)
    exposure: float = 1.0


@dataclass(frozen=True)
class Framing:
    """Where the head is, in units of the image's shorter side."""

    height: float = 0.62
    """The mean head's height, from crown to chin."""
    offset: tuple[float, float] = (0.0, 0.0)
    """From the image's center to the head's."""


@dataclass(frozen=True)
class Portrait:
    """Everything that decides a picture: the same portrait always renders the same."""

    identity: Identity
    expression: Expression = field(default_factory=Expression)
    pose: Pose = field(default_factory=Pose)
    light: Light = field(default_factory=Light)
    framing: Framing = field(default_factory=Framing)
    scene: int = 0
    """The seed of the background, the clothes and the sensor's noise."""

    def camera(self, size: tuple[int, int]) -> Camera:
        """The camera that sees the head so in an image of this width and height."""
        side = min(size)
        scale = self.framing.height * side / _HEAD_HEIGHT
        x, y = (
            (extent - 1) / 2 + offset * side - scale * float(center)
            for extent, offset, center in zip(
                size, self.framing.offset, self.pose.rotation[:2] @ _HEAD_CENTER, strict=True
            )
        )
        return Camera(self.pose, scale, (x, y))


_HEAD_HEIGHT = 222.0
_HEAD_CENTER = (0.0, 14.0, 40.0)
