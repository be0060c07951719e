"""Landmark computation on arrays."""

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.fitting.model import Model
from shapewright.engine.formats import read_dataset, write_dataset
from shapewright.engine.images import read_image
from shapewright.engine.records import Dataset, Fit, Sample, Scheme
from shapewright.engine.training import load_model, train

__all__ = [
    "Dataset",
    "Fit",
    "Model",
    "Sample",
    "Scheme",
    "ShapewrightError",
    "load_model",
    "read_dataset",
    "read_image",
    "train",
    "write_dataset",
]
