"""Ultralytics YOLO pose: a text file an image, in fractions of its size, and one `data.yaml`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shapewright.engine.formats.base import BadInput, Format, InputFile, Read, Written, attempt
from shapewright.engine.formats.coco import visibility
from shapewright.engine.formats.frames import FRACTIONS
from shapewright.engine.formats.labels import SPLITS
from shapewright.engine.formats.losses import some_of
from shapewright.engine.formats.naming import by_image, file_stems
from shapewright.engine.formats.parsing import as_box, as_points, numbers
from shapewright.engine.formats.skeletons import kind_of, scheme_of
from shapewright.engine.formats.spelling import box_of, text_file
from shapewright.engine.records import Array, Problem, Sample, Scheme

_FRACTION = r"[ \t]+-?(?:[01](?:[.,]\d*)?|[.,]\d+|[\d.]+e[-+]\d+)"
_FIRST_ROW = re.compile(rf"\d+(?:\.0*)?(?:{_FRACTION}){{6}}(?:\s|$)", re.IGNORECASE)
_KPT_SHAPE = re.compile(r"^[^#\n]*kpt_shape", re.MULTILINE)
_SUBSETS = {"train": "train", "test": "val"}
_Settings = dict[str, Any]


def recognize(file: InputFile) -> bool:
    rows = (line.strip() for line in file.head[:2000].splitlines())
    first = next((row for row in rows if row and not row.startswith("#")), "")
    return file.path.suffix.lower() == ".txt" and bool(_FIRST_ROW.match(first))


def read(file: InputFile) -> Read:
    rows = [numbers(line) for line in file.lines()]
    settings = _settings_for(file, {len(row) - 5 for row in rows})
    width = settings["kpt_shape"][1] if settings else _values_a_point(rows)
    split = next(filter(None, (SPLITS.get(p.name.lower()) for p in file.path.parents[:2])), None)
    for index, row in enumerate(rows):
        yield attempt(f"object {index + 1}", _parse, row, width, settings, split)


def _values_a_point(rows: list[list[float]]) -> int:
    """With no `kpt_shape` to say: three, if every third value is a flag or two do not fit."""
    triples = (row for row in rows if len(row) % 3 == 2)
    return 3 if any(len(row) % 2 == 0 or set(row[7::3]) <= {0, 1, 2} for row in triples) else 2


def _settings_for(label: InputFile, lengths: set[int]) -> _Settings:
    """The nearest YAML whose `kpt_shape` fits these rows."""
    for folder in label.path.parents:
        if folder not in label.memo:
            label.memo[folder] = _settings_in(folder)
        for settings in label.memo[folder]:
            count, width = settings["kpt_shape"]
            if count * width in lengths:
                return settings
        # A YAML further up than the data set's own folder is another's.
        if "labels" not in folder.parts and not {"train", "val", "valid", "test"} & {folder.name}:
            break
    return {}


def _settings_in(folder: Path) -> list[_Settings]:
    """A broken YAML is not passed over, since the points' names and pairs would go unseen."""
    files = map(InputFile, sorted(folder.glob("*.[yY]*[mM][lL]")))
    loaded = {file.path.name: _load(file) for file in files if _KPT_SHAPE.search(file.head)}
    if loaded and not any(loaded.values()):
        raise BadInput(
            f"depends on {min(loaded)}, which is not YAML with a line such as "
            "“kpt_shape: [17, 3]”. Correct that file."
        )
    return list(filter(None, loaded.values()))


def _load(file: InputFile) -> _Settings | None:
    import yaml

    try:
        settings = yaml.safe_load(file.head)
        count, width = settings["kpt_shape"]
    except (yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError):
        return None
    return settings if isinstance(count, int) and width in (2, 3) else None


def _parse(row: list[float], width: int, settings: _Settings, split: str | None) -> Sample:
    if len(row) < 5 + width or (len(row) - 5) % width:
        raise BadInput(f"has {len(row)} values, not a class, a box and whole points. Correct it.")
    values = np.reshape(row[5:], (-1, width))
    # Without flags, Ultralytics takes a negative coordinate for an absent point.
    placed = (values >= 0).all(axis=1) & values.any(axis=1)
    flags = values[:, 2] if width == 3 else np.where(placed, 2, 0)
    points = as_points(np.where(flags[:, None] > 0, values[:, :2], np.nan))
    if np.nanmax(points, initial=0) > 2:
        raise BadInput("has points in pixels. Divide them by the image's width and height.")
    kind, x, y, box_width, box_height = row[:5]
    return Sample(
        None,
        points,
        _scheme(settings, int(kind), len(points)),
        box=as_box([x - box_width / 2, y - box_height / 2, box_width, box_height]),
        hidden=tuple(np.flatnonzero(flags == 1).tolist()) if (flags == 2).any() else (),
        split=split,
        frame=FRACTIONS,
    )


def _scheme(settings: _Settings, kind: int, count: int) -> Scheme:
    if not settings or settings["kpt_shape"][0] != count:
        return scheme_of(count)
    names = settings.get("kpt_names")
    names = names.get(kind) if isinstance(names, dict) else settings.get("node_names")
    named = _is_list(names, count, (str, int))
    scheme = scheme_of(tuple(map(str, names or ())) if named else count)
    mirror = settings.get("flip_idx")
    # Tools that know no pairs write 0, 1, 2 and so on.
    if not _is_list(mirror, count, (int,)) or mirror == list(range(count)):
        return scheme
    return replace(scheme, mirror=tuple(mirror or ()))


def _is_list(value: object, count: int, kinds: tuple[type, ...]) -> bool:
    return isinstance(value, list) and len(value) == count and all(type(v) in kinds for v in value)


def write(samples: Sequence[Sample]) -> Written:
    groups = by_image(samples)
    paths = _paths(samples)
    stems = file_stems(paths.values())
    for name, group in groups.items():
        yield f"labels/{stems[paths[name]]}.txt", text_file(map(_row, group))
    yield "data.yaml", _settings_file(samples)
    if beyond := [sample for sample in samples if _is_outside(sample).any()]:
        cause = "left out, as YOLO has no place for them."
        yield Problem(f"Points outside the image in {some_of(beyond)}", cause)
    if any(s.split for s in samples) and (unsplit := [s for s in samples if not s.split]):
        yield Problem(some_of(unsplit), "had no split, and went into train.")


def _paths(samples: Sequence[Sample]) -> dict[str, str]:
    """Each image's path under `images`: in `train` or `val` if there are splits."""
    groups, split = by_image(samples), any(sample.split for sample in samples)
    # Images that came from such a layout would otherwise sink deeper with each export.
    short = {name: re.sub(r"^(images|labels)/((train|val)/)?", "", name) for name in groups}
    unique = len(set(short.values())) == len(short)
    return {
        name: (f"{_SUBSETS[group[0].split or 'train']}/" if split else "")
        + (short[name] if unique else name)
        for name, group in groups.items()
    }


def _is_outside(sample: Sample) -> Array:
    """Ultralytics drops a whole image for one value beyond these bounds."""
    return np.asarray(((sample.points < -0.01) | (sample.points > 1.01)).any(axis=1))


def _row(sample: Sample) -> str:
    flags = np.where(_is_outside(sample), 0, visibility(sample))
    points = np.where(flags[:, None] > 0, sample.points, 0)
    left, top, width, height = box_of(sample)
    low, high = np.clip([(left, top), (left + width, top + height)], 0, 1)
    box = " ".join(f"{value:.8f}" for value in (*(low + high) / 2, *(high - low)))
    values = (f"{x:.8f} {y:.8f} {flag}" for (x, y), flag in zip(points, flags, strict=True))
    return f"0 {box} {' '.join(values)}"


def _settings_file(samples: Sequence[Sample]) -> bytes:
    import yaml

    scheme = samples[0].scheme
    used = {_SUBSETS[s.split or "train"] for s in samples} if any(s.split for s in samples) else ()
    # SLEAP finds the labels by replacing "/images", and has its own key for the names.
    folders = [f"./images/{subset}" for subset in sorted(used)] or ["./images"]
    settings = {
        "train": folders[0],
        "val": folders[-1],
        "names": {0: kind_of(scheme)},
        "kpt_shape": [scheme.n_points, 3],
        "kpt_names": {0: list(scheme.point_names)},
        "node_names": list(scheme.point_names),
        **({} if scheme.mirror is None else {"flip_idx": list(map(int, scheme.mirror))}),
    }
    return yaml.safe_dump(settings, sort_keys=False, default_flow_style=None).encode()


FORMAT = Format(
    "YOLO pose",
    ".txt",
    False,
    recognize,
    read,
    write,
    holds=("absent", "hidden", "names", "mirror", "box", "split"),
    frame=FRACTIONS,
    pairs_by_stem=True,
    opens=(".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"),
    image_paths=lambda samples: {n: [f"images/{path}"] for n, path in _paths(samples).items()},
)
