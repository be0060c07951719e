"""What a color comparison covers: the variants, the warps and the lights."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations, product

from shapewright.engine.color import ILLUMINANTS, relight
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.appearance.coloring import Coloring
from shapewright.engine.fitting.appearance.trainer import AAM, TEMPLATE
from shapewright.engine.records import Image
from shapewright.engine.shape.warp import WARPS

TEXTURE_METHODS = {"template": TEMPLATE, "aam": AAM}


@dataclass(frozen=True)
class Variant:
    label: str
    coloring: Coloring
    paper: tuple[float, float] | None = None
    """The mean and deviation of the Pt-Pt error after fitting, in the paper's Table 2."""
    trained_with: Coloring | None = None
    """Where the regressors are another variant's."""


VARIANTS = {
    "gray": Variant("None, on gray", Coloring(None, gray=True), (16.10, 13.76)),
    "rgb": Variant("None, on RGB", Coloring(None), (14.78, 11.48)),
    "i1i2i3": Variant("I1I2I3", Coloring("i1i2i3"), (7.91, 4.46)),
    "lalphabeta": Variant("lαβ", Coloring("lalphabeta"), (9.86, 5.33)),
    "i1i2i3-off": Variant("I1I2I3, switched off", Coloring(None), trained_with=Coloring("i1i2i3")),
    "i1i2i3-local": Variant("I1I2I3, local", Coloring("i1i2i3", local=True)),
    "lalphabeta-local": Variant("lαβ, local", Coloring("lalphabeta", local=True)),
    "gray-adapted": Variant("Gray, adapted", Coloring("rgb", gray=True)),
    "rgb-adapted": Variant("RGB, adapted", Coloring("rgb")),
    "cielab": Variant("CIELAB", Coloring("cielab")),
    "ycrcb": Variant("YCrCb", Coloring("ycrcb")),
}
BASELINE = "rgb"
PAPER_START = (21.00, 2.73)
Light = tuple[str, str] | None
"""An illuminant and a white balance, or None for the photo as it was taken."""


@dataclass(frozen=True)
class Plan:
    variants: Sequence[str] = ("gray", "rgb", "i1i2i3", "lalphabeta")
    warps: Sequence[str] = ("affine",)
    illuminants: Sequence[str] = tuple(ILLUMINANTS)
    """Each lights the photos under each other's white balance."""
    method: str = "template"
    seed: int = 0

    def __post_init__(self) -> None:
        _check_choice("variant", self.variants, list(VARIANTS))
        _check_choice("warp", self.warps, WARPS)
        _check_choice("method", [self.method], list(TEXTURE_METHODS))
        if self.illuminants:
            _check_choice("illuminant", self.illuminants, list(ILLUMINANTS))
        if len(self.illuminants) == 1:
            raise ShapewrightError(
                "One illuminant makes no color cast. Choose two or more, or none to fit the "
                "photos only as they were taken."
            )

    @property
    def fitters(self) -> list[tuple[str, str]]:
        """Each variant with each warp."""
        return [(variant, warp) for warp, variant in product(self.warps, self.variants)]

    @property
    def lights(self) -> list[Light]:
        return [None, *permutations(self.illuminants, 2)]


def in_light(photo: Image, light: Light) -> Image:
    return photo if light is None else relight(photo, *light)


def _check_choice(kind: str, chosen: Sequence[str], known: Sequence[str]) -> None:
    choices = f"Choose from {', '.join(known)}."
    for name in chosen:
        if name not in known:
            raise ShapewrightError(f"There is no {kind} {name!r}. {choices}")
    if not chosen:
        raise ShapewrightError(f"The comparison needs at least one {kind}. {choices}")
