"""The fitting methods, and the kinds of record that their model files may hold.

Each is imported when it is first needed, so that a cascade's first fit does not wait for SciPy.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from shapewright.engine.fitting.fitter import Method


@dataclass(frozen=True, eq=False)
class _OnDemand(Mapping[str, Any]):
    places: dict[str, str]

    def __getitem__(self, name: str) -> Any:
        return resolve_name(f"shapewright.engine.{self.places[name]}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


METHODS: Mapping[str, Method] = _OnDemand(
    {
        "cascade": "fitting.cascade.trainer:CASCADE",
        "template": "fitting.appearance.trainer:TEMPLATE",
        "aam": "fitting.appearance.trainer:AAM",
        "objective": "fitting.objective.trainer:OBJECTIVE",
    }
)

_KINDS_BY_MODULE = {
    "records": ("Scheme",),
    "shape.model": ("ShapeModel",),
    "shape.warp": ("Warp",),
    "fitting.adapted": ("Adapted",),
    "fitting.calibration": ("Calibration",),
    "fitting.model": ("Model", "Summary"),
    "fitting.placement": ("Placement",),
    "fitting.cascade.stage": ("Cascade", "Stage"),
    "fitting.appearance.coloring": ("Coloring",),
    "fitting.appearance.fitter": ("TextureFitter", "Level"),
    "fitting.appearance.portrait": ("Portrait",),
    "fitting.appearance.shapes": ("ShapeSpace",),
    "fitting.appearance.texture": ("TextureModel",),
    "fitting.objective.fitter": ("ObjectiveFitter", "ObjectiveLevel"),
    "fitting.objective.trees": ("ModelTrees",),
}
STORED_KINDS: Mapping[str, type] = _OnDemand(
    {kind: f"{module}:{kind}" for module, kinds in _KINDS_BY_MODULE.items() for kind in kinds}
)
