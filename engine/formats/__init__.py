"""Landmark files in and out: one small module a format, behind one registry."""

from shapewright.engine.formats.base import Format
from shapewright.engine.formats.reading import read_dataset
from shapewright.engine.formats.registry import FORMATS
from shapewright.engine.formats.writing import write_dataset

__all__ = ["FORMATS", "Format", "read_dataset", "write_dataset"]
