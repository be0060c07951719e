"""dlib's and imglab's XML: boxes with named parts, in whole pixels."""

import html
import json
import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from shapewright.engine.formats.base import BadInput, Format, InputFile, Read, Written, attempt
from shapewright.engine.formats.markup import add, has_root, parse_xml, xml_file
from shapewright.engine.formats.matching import natural_key
from shapewright.engine.formats.naming import by_image
from shapewright.engine.formats.parsing import as_box, as_points, number
from shapewright.engine.formats.skeletons import scheme_of
from shapewright.engine.formats.spelling import box_of
from shapewright.engine.records import Problem, Sample, Scheme

# dlib orders parts by name, so they are numbered, and the names go in the file's comment.
_NAMES = "Points: "
_BARE_AMPERSAND = re.compile(rb"&(?!\w+;|#\w+;)")


def recognize(file: InputFile) -> bool:
    return has_root(file, "dataset") and "<images" in file.head


def read(file: InputFile) -> Read:
    # imglab does not escape file names. In UTF-16, which has zero bytes, leave the text alone.
    data = file.data if b"\0" in file.data[:8] else _BARE_AMPERSAND.sub(b"&amp;", file.data)
    root = parse_xml(data)
    parts, scheme = _parts_and_scheme(root)
    if not parts:
        count = len(root.findall(".//box"))
        yield Problem("", f"has {count} boxes but no landmarks. Add parts to them, or annotate.")
        return
    for image in root.iter("image"):
        name = image.get("file", "")
        for index, box in enumerate(image.findall("box")):
            place = f"box {index + 1} of {name}"
            if box.get("ignore", "0") != "0":
                yield Problem(place, "is marked as one to ignore. Remove the mark to import it.")
            elif box.find("part") is not None:
                yield attempt(place, _parse, box, name, parts, scheme)


def _parts_and_scheme(root: Element) -> tuple[dict[str, int], Scheme]:
    """Each part's index: 2 comes before 10, though dlib itself would sort them as text."""
    parts = sorted({part.get("name", "") for part in root.iter("part")})
    parts.sort(key=natural_key)
    names = _listed_names(root.findtext("comment", ""))
    if names and set(parts) <= set(_part_names(len(names))):
        parts = _part_names(len(names))
    elif not all(part.isdecimal() for part in parts):
        names = tuple(parts)
    else:
        names = ()
    return {part: index for index, part in enumerate(parts)}, scheme_of(names or len(parts))


def _listed_names(comment: str) -> tuple[str, ...]:
    try:
        return tuple(map(str, json.loads(comment[len(_NAMES) :]))) if _NAMES in comment else ()
    except (ValueError, TypeError):
        return ()


def _part_names(count: int) -> list[str]:
    return [str(index).zfill(max(2, len(str(count - 1)))) for index in range(count)]


def _parse(box: Element, image: str, parts: dict[str, int], scheme: Scheme) -> Sample:
    own = box.findall("part")
    indices = [parts[part.get("name", "")] for part in own]
    if len(set(indices)) < len(indices):
        raise BadInput("has two parts of the same name. Remove or rename one.")
    points = np.full((len(parts), 2), np.nan)
    points[indices] = as_points([[number(p.attrib[axis]) for axis in "xy"] for p in own])
    sides = [number(box.get(side, "")) for side in ("left", "top", "width", "height")]
    return Sample(None, points, scheme, image, box=as_box(sides))


def write(samples: Sequence[Sample]) -> Written:
    scheme = samples[0].scheme
    root = Element("dataset")
    add(root, "name", scheme.name)
    add(root, "comment", _NAMES + json.dumps(scheme.point_names))
    images, parts = add(root, "images"), _part_names(scheme.n_points)
    for name, group in by_image(samples).items():
        image = add(images, "image", file=name)
        for sample in group:
            _add_box(image, sample, parts)
    yield "", xml_file(root)
    moved = max(np.nan_to_num(np.abs(np.rint(s.points) - s.points)).max() for s in samples)
    if moved > 1e-6:
        cause = f"rounded to whole pixels, as dlib demands: by up to {moved:.2g} along each axis."
        yield Problem("Coordinates", cause)
    for name in by_image(samples):
        if _as_dlib_reads(name) != name:
            cause = f"dlib looks for it as {_as_dlib_reads(name)}; an export with images has both."
            yield Problem(name, cause)


def _add_box(image: Element, sample: Sample, parts: list[str]) -> None:
    left, top, width, height = (round(side) for side in box_of(sample))
    # dlib counts pixels, so a box from one point to another is one wider than their distance.
    extra = 1 if sample.box is None else 0
    box = add(image, "box", top=top, left=left, width=width + extra, height=height + extra)
    for part, (x, y) in zip(parts, sample.points.tolist(), strict=True):
        if x == x:
            add(box, "part", name=part, x=round(x), y=round(y))


def _as_dlib_reads(name: str) -> str:
    """dlib takes `&amp;` in a file name literally."""
    return html.escape(name, quote=False).replace('"', "&quot;")


FORMAT = Format(
    "dlib XML",
    ".xml",
    True,
    recognize,
    read,
    write,
    holds=("absent", "names", "box"),
    opens=(".jpg", ".jpeg", ".png", ".bmp"),
    image_paths=lambda samples: {s.name: [s.name, _as_dlib_reads(s.name)] for s in samples},
)
