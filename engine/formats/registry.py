"""Every landmark format, and how a file's own is recognized."""

import re

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats import (
    asf,
    coco,
    cvat,
    dlc,
    dlib_xml,
    ljson,
    plain_csv,
    pts,
    tem,
    tps,
    yolo,
)
from shapewright.engine.formats.base import Format, InputFile

FORMATS: dict[str, Format] = {
    "pts": pts.FORMAT,
    "ljson": ljson.FORMAT,
    "asf": asf.FORMAT,
    "tps": tps.FORMAT,
    "tem": tem.FORMAT,
    "dlib": dlib_xml.FORMAT,
    "coco": coco.FORMAT,
    "cvat": cvat.FORMAT,
    "yolo": yolo.FORMAT,
    "dlc": dlc.FORMAT,
    "csv": plain_csv.FORMAT,
}

_PROSE = re.compile(r"(read_?me|licen[cs]e|changelog)\b.*\.txt", re.IGNORECASE)
_OWN_SUFFIXES = (".pts", ".ljson", ".asf", ".tps", ".tem")
ANNOTATION_SUFFIXES = (*_OWN_SUFFIXES, ".xml", ".json", ".csv", ".tsv", ".txt")
"""The files that are looked into when a folder is read."""


def format_named(name: str) -> Format:
    format = FORMATS.get(name.lower().lstrip("."))
    if format is None:
        raise ShapewrightError(f"There is no format “{name}”. Use one of {', '.join(FORMATS)}.")
    return format


def recognize_format(file: InputFile) -> str | None:
    """The key of a file's format, by a suffix that only one format has, or else by its content."""
    suffix = file.path.suffix.lower()
    if suffix in _OWN_SUFFIXES:
        return suffix[1:]
    if _PROSE.fullmatch(file.path.name):
        return None  # Its examples are not labels.
    return next((key for key, format in FORMATS.items() if format.recognize(file)), None)
