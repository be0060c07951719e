"""How a template's colors follow the photo (Ionita and Corcoran, §4)."""

from dataclasses import dataclass

from shapewright.engine.color import DEFAULT_REACH, DISTANCES, ColorTransfer
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Array

TRANSFER_SPACES = ("i1i2i3", "lalphabeta", "rgb", "cielab", "ycrcb")


@dataclass(frozen=True)
class Coloring:
    space: str | None = "i1i2i3"
    """Where the transfer happens; None leaves the template as it is."""
    gray: bool = False
    local: bool = False
    reach: float = DEFAULT_REACH
    distance: str = "euclidean"

    def __post_init__(self) -> None:
        if self.space is not None and self.space not in TRANSFER_SPACES:
            raise ShapewrightError(
                f"Colors cannot be transferred in {self.space!r}. "
                f"Choose from {', '.join(TRANSFER_SPACES)}, or none."
            )
        if self.local and self.space is None:
            raise ShapewrightError(
                "Local transfer needs a color space. Choose one, or leave out the local settings."
            )
        if self.distance not in DISTANCES:
            raise ShapewrightError(
                f"There is no color distance {self.distance!r}. Choose {' or '.join(DISTANCES)}."
            )
        if not 0 < self.reach < float("inf"):
            raise ShapewrightError(
                f"The reach is {self.reach}, but must be above 0. Try {DEFAULT_REACH:g} deviations."
            )

    def transfer(self, template: Array, hull: Array | None = None) -> ColorTransfer | None:
        """Prepare `(p, 3)` colors, whose statistics come from the pixels in `hull`, or all."""
        if self.space is None:
            return None
        reach = self.reach if self.local else None
        return ColorTransfer.of(template, self.space, reach, self.distance, hull)
