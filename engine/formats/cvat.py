"""CVAT's XML 1.1: skeletons or loose points, on images or in a video's tracks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, tostring

import numpy as np

from shapewright.engine.formats.base import BadInput, Format, InputFile, Read, Written, attempt
from shapewright.engine.formats.markup import add, has_root, parse_xml, xml_file
from shapewright.engine.formats.naming import by_image
from shapewright.engine.formats.parsing import as_points, as_size, numbers
from shapewright.engine.formats.skeletons import (
    Contours,
    chain,
    edges_of,
    in_scheme,
    kind_of,
    scheme_of,
)
from shapewright.engine.formats.spelling import point_lines
from shapewright.engine.records import Problem, Sample, Scheme
from shapewright.engine.schemes import mean_shape

_Parts = list[tuple[str, Element]]
"""A skeleton's `points` elements, each with its label."""


def recognize(file: InputFile) -> bool:
    return has_root(file, "annotations")


def read(file: InputFile) -> Read:
    root = parse_xml(file.data)
    schemes = _declared_schemes(root)
    found = False
    for name, size, label, parts in (*_on_images(root), *_in_tracks(root)):
        found = True
        yield attempt(f"{label} in {name}", _parse, name, size, schemes.get(label), parts)
    if not found:
        yield Problem("", "has no skeletons or points. Label some in CVAT, or annotate here.")


_Object = tuple[str, tuple[int, int] | None, str, _Parts]


def _on_images(root: Element) -> Iterator[_Object]:
    for image in root.findall("image"):
        name, size = image.get("name", ""), as_size(image.get("width"), image.get("height"))
        for skeleton in image.findall("skeleton"):
            parts = [(part.get("label", ""), part) for part in skeleton.findall("points")]
            yield name, size, skeleton.get("label", ""), parts
        for label, parts in _loose(image.findall("points")):
            yield name, size, label, parts


def _loose(elements: list[Element]) -> Iterator[tuple[str, _Parts]]:
    """A list of points is an object; so are the single points of a group, each with its label."""
    groups = defaultdict(list)
    for element in elements:
        if ";" in element.get("points", ""):
            yield element.get("label", ""), [("", element)]
        else:
            groups[element.get("group_id")].append((element.get("label", ""), element))
    for parts in groups.values():
        yield "points", parts


def _in_tracks(root: Element) -> Iterator[_Object]:
    size = as_size(*(root.findtext(f".//original_size/{s}") for s in ("width", "height")))
    for track in root.findall("track"):
        frames: dict[int, _Parts] = defaultdict(list)
        for element in track.findall("points"):
            frames[int(element.attrib["frame"])].append(("", element))
        # A skeleton's points are tracks within its track, or children of its shape in each frame.
        for inner in track.findall("track"):
            for element in inner.findall("points"):
                frames[int(element.attrib["frame"])].append((inner.get("label", ""), element))
        for skeleton in track.findall("skeleton"):
            for element in skeleton.findall("points"):
                frames[int(skeleton.attrib["frame"])].append((element.get("label", ""), element))
        for frame, parts in sorted(frames.items()):
            if any(element.get("outside") != "1" for _, element in parts):
                yield f"frame_{frame:06d}", size, track.get("label", ""), parts


def _declared_schemes(root: Element) -> dict[str, Scheme]:
    """Each skeleton's points and edges; under `points`, the labels of single points."""
    names = defaultdict(list)
    labels = root.findall("meta//label")
    for label in labels:
        if parent := label.findtext("parent"):
            names[parent].append(label.findtext("name", ""))
    drawings = {label.findtext("name"): label.findtext("svg", "") for label in labels}
    singles = [e for e in root.findall("image/points") if ";" not in e.get("points", "")]
    used = dict.fromkeys(element.get("label", "") for element in singles)
    if len(used) > 1:
        names.setdefault("points", [name for name in drawings | used if name in used])
    return {
        parent: scheme_of(tuple(own), _contours(drawings.get(parent, ""), own))
        for parent, own in names.items()
    }


def _contours(svg: str, names: list[str]) -> Contours:
    drawing = parse_xml(f"<svg>{svg}</svg>")
    positions = {name: index for index, name in enumerate(names)}
    nodes = {
        circle.get("data-node-id"): positions.get(circle.get("data-label-name", ""), index)
        for index, circle in enumerate(drawing.iter("circle"))
    }
    edges = [
        [nodes.get(line.get(f"data-node-{end}"), -1) for end in ("from", "to")]
        for line in drawing.iter("line")
    ]
    return chain(edges, len(names))


def _parse(name: str, size: tuple[int, int] | None, scheme: Scheme | None, parts: _Parts) -> Sample:
    rows, labels, occluded = [], [], []
    for label, element in parts:
        for pair in element.attrib["points"].split(";"):
            rows.append((None, None) if element.get("outside") == "1" else numbers(pair))
            labels.append(label)
            occluded.append(element.get("occluded") == "1")
    points = as_points(rows)
    own = scheme_of(len(points) if len(set(labels)) == 1 and not scheme else tuple(labels))
    hidden = tuple(np.flatnonzero(occluded).tolist())
    sample = Sample(None, points, own, name, hidden=hidden, image_size=size)
    if scheme and not set(labels) <= set(scheme.point_names):
        raise BadInput("has a point that its skeleton does not declare. Export it again.")
    return in_scheme(sample, scheme) if scheme else sample


def write(samples: Sequence[Sample]) -> Written:
    scheme, groups = samples[0].scheme, by_image(samples)
    root = Element("annotations")
    add(root, "version", "1.1")
    task = add(add(root, "meta"), "task")
    add(task, "size", str(len(groups)))
    add(task, "mode", "annotation")
    labels = add(task, "labels")
    _add_label(labels, kind_of(scheme), type="skeleton", svg=_drawing(samples))
    for point in scheme.point_names:
        _add_label(labels, point, type="points", parent=kind_of(scheme))
    for index, (name, group) in enumerate(groups.items()):
        width, height = group[0].image_size or (0, 0)
        image = add(root, "image", id=index, name=name, width=width, height=height)
        for sample in group:
            _add_skeleton(image, sample)
    yield "", xml_file(root)


def _add_label(labels: Element, name: str, **fields: str) -> None:
    label = add(labels, "label")
    for tag, text in {"name": name, **fields, "attributes": ""}.items():
        add(label, tag, text)


def _drawing(samples: Sequence[Sample]) -> str:
    """The skeleton as CVAT defines one: an SVG drawing, 100 units wide."""
    scheme = samples[0].scheme
    shape = np.nan_to_num(mean_shape([sample.points for sample in samples[:200]]))
    x, y = np.round(50 + 45 * shape / max(np.abs(shape).max(), 1e-9), 2).T
    svg = Element("svg")
    for a, b in edges_of(scheme.contours):
        ends = {"data-type": "edge", "data-node-from": a + 1, "data-node-to": b + 1}
        add(svg, "line", x1=x[a], y1=y[a], x2=x[b], y2=y[b], **ends)
    for i, name in enumerate(scheme.point_names):
        node = {"data-type": "element node", "data-element-id": i + 1, "data-node-id": i + 1}
        add(svg, "circle", r=0.75, cx=x[i], cy=y[i], **node, **{"data-label-name": name})
    return "".join(tostring(shape, "unicode", short_empty_elements=False) for shape in svg)


def _add_skeleton(image: Element, sample: Sample) -> None:
    skeleton = add(image, "skeleton", label=kind_of(sample.scheme), z_order=0)
    pairs = point_lines(np.nan_to_num(sample.points), ",")
    for index, (name, pair) in enumerate(zip(sample.scheme.point_names, pairs, strict=True)):
        outside, occluded = int(np.isnan(sample.points[index, 0])), int(index in sample.hidden)
        add(skeleton, "points", label=name, outside=outside, occluded=occluded, points=pair)


_HOLDS = ("absent", "hidden", "names", "contours", "size")
FORMAT = Format(
    "CVAT XML", ".xml", True, recognize, read, write, _HOLDS, bundled_as="annotations.xml"
)
