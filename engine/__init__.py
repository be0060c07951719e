"""Landmark computation on arrays."""
