"""Table 2 of Ionita and Corcoran: one fitter under each treatment of color, in each light."""

from shapewright.engine.comparison.experiment import Comparison, compare_colors, measures
from shapewright.engine.comparison.plan import VARIANTS, Light, Plan, in_light

__all__ = ["VARIANTS", "Comparison", "Light", "Plan", "compare_colors", "in_light", "measures"]
