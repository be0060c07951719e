"""Geometry of landmark shapes: alignment, statistics, warps and the built-in head."""
