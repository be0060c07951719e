"""COCO keypoints: x, y and v for each point, where v is 0 absent, 1 hidden or 2 visible."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from shapewright.engine.formats.base import BadInput, Format, InputFile, Read, Written, attempt
from shapewright.engine.formats.naming import by_image
from shapewright.engine.formats.parsing import as_box, as_points, as_size
from shapewright.engine.formats.skeletons import chain, edges_of, kind_of, scheme_of
from shapewright.engine.formats.spelling import box_of
from shapewright.engine.records import Array, Sample, Scheme

_Json = dict[str, Any]


def recognize(file: InputFile) -> bool:
    if not file.head.lstrip().startswith("{"):
        return False
    if not any(f'"{key}"' in file.head for key in ("images", "annotations", "categories")):
        return False
    # The list of images may run for megabytes before the first annotation.
    return '"keypoints"' in file.head or b'"keypoints"' in file.data


def read(file: InputFile) -> Read:
    document = file.json()
    images = {str(image["id"]): image for image in document["images"]}
    categories = {str(category["id"]): category for category in document.get("categories", ())}
    schemes: dict[tuple[str, int], Scheme] = {}

    def parse(annotation: _Json) -> Sample:
        if str(annotation["image_id"]) not in images:
            raise BadInput("is for an image that the file does not list. Export it again.")
        key = str(annotation.get("category_id")), len(annotation["keypoints"])
        if key not in schemes:
            schemes[key] = _scheme(categories.get(key[0], {}), key[1])
        return _parse(annotation, images[str(annotation["image_id"])], schemes[key])

    for index, annotation in enumerate(document["annotations"]):
        if annotation.get("keypoints"):
            yield attempt(f"annotation {annotation.get('id', index + 1)}", parse, annotation)


def _scheme(category: _Json, n_values: int) -> Scheme:
    names = tuple(map(str, category.get("keypoints") or ()))
    count = len(names) or n_values // 3
    if n_values != 3 * count:
        raise BadInput(f"has {n_values} values, not x, y and v for {count} points. Correct it.")
    edges = [(int(a), int(b)) for a, b in category.get("skeleton") or ()]
    first = 0 if any(0 in edge for edge in edges) else 1
    contours = chain(((a - first, b - first) for a, b in edges), count)
    return scheme_of(names or count, contours)


def _parse(annotation: _Json, image: _Json, scheme: Scheme) -> Sample:
    values = np.array(annotation["keypoints"], dtype=float).reshape(scheme.n_points, 3)
    flags = values[:, 2]
    # Face sets mark every point 1, to say no more than that it is there.
    hidden = np.flatnonzero(flags == 1).tolist() if (flags == 2).any() else []
    return Sample(
        None,
        as_points(np.where(flags[:, None] > 0, values[:, :2], np.nan)),
        scheme,
        str(image["file_name"] or ""),
        box=as_box(annotation["bbox"]) if annotation.get("bbox") else None,
        hidden=tuple(hidden),
        image_size=as_size(image.get("width"), image.get("height")),
    )


def write(samples: Sequence[Sample]) -> Written:
    scheme, groups = samples[0].scheme, by_image(samples)
    ids = {name: index + 1 for index, name in enumerate(groups)}
    category = {
        "id": 1,
        "name": kind_of(scheme),
        "supercategory": kind_of(scheme),
        "keypoints": scheme.point_names,
        "skeleton": [(a + 1, b + 1) for a, b in edges_of(scheme.contours)],
    }
    document = {
        "info": {"description": scheme.name},
        "licenses": [],
        "categories": [category],
        "images": [_image(ids[name], group[0]) for name, group in groups.items()],
        "annotations": [_annotation(i + 1, ids[s.name], s) for i, s in enumerate(samples)],
    }
    yield "", json.dumps(document).encode()


def _image(number: int, sample: Sample) -> _Json:
    width, height = sample.image_size or (0, 0)
    return {"id": number, "file_name": sample.name, "width": int(width), "height": int(height)}


def _annotation(number: int, image: int, sample: Sample) -> _Json:
    flags, box = visibility(sample), [float(side) for side in box_of(sample)]
    rows = zip(np.nan_to_num(sample.points).tolist(), flags.tolist(), strict=True)
    return {
        "id": number,
        "image_id": image,
        "category_id": 1,
        "keypoints": [value for point, flag in rows for value in (*point, flag)],
        "num_keypoints": int(np.count_nonzero(flags)),
        "bbox": box,
        "area": box[2] * box[3],
        "iscrowd": 0,
        "segmentation": [],
    }


def visibility(sample: Sample) -> Array:
    flags = np.full(len(sample.points), 2)
    flags[list(sample.hidden)] = 1
    return np.where(np.isnan(sample.points).any(axis=1), 0, flags)


_HOLDS = ("absent", "hidden", "names", "contours", "box", "size")
_BUNDLED_AS = "annotations/person_keypoints_default.json"
FORMAT = Format(
    "COCO keypoints", ".json", True, recognize, read, write, _HOLDS, bundled_as=_BUNDLED_AS
)
