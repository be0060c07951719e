"""From the records of many files to one scheme, with each object counted once."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache

import numpy as np

from shapewright.engine.formats.locating import Entry
from shapewright.engine.formats.naming import without_image_suffix
from shapewright.engine.formats.registry import FORMATS
from shapewright.engine.formats.skeletons import has_names, in_scheme
from shapewright.engine.records import Problem, Sample, Scheme
from shapewright.engine.schemes import BUILT_IN_SCHEMES, mean_shape, recognize_scheme
from shapewright.engine.shape.symmetry import propose_mirror

# Two sets of landmarks are one object if they lie within this share of its size of each other.
_SAME_OBJECT = 0.15
# Rounding to whole pixels, and formats' half pixels, move a point by less than this.
_SAME_LABELS_PIXELS = 1.01
_DETAILS = ("box", "hidden", "scale", "curves", "specimen", "person", "session", "split")


def merged(entries: list[Entry], problems: list[Problem]) -> list[Sample]:
    samples = _each_object_once(_in_one_scheme(entries, problems), problems)
    return _with_scheme(samples, _completed_scheme(samples)) if samples else []


def _in_one_scheme(entries: list[Entry], problems: list[Problem]) -> list[Entry]:
    """The entries of the commonest scheme, with their points in its order."""
    counts = Counter(len(entry.sample.points) for entry in entries)
    count = max(counts, key=lambda n: (counts[n], n), default=0)
    schemes = Counter(entry.sample.scheme for entry in entries if len(entry.sample.points) == count)
    named = cache(has_names)
    scheme = max(schemes, key=lambda s: (named(s), schemes[s], len(s.contours)), default=None)
    kept = []
    for entry in entries:
        own = entry.sample.scheme
        if scheme is None or own.n_points != count:
            cause = f"has {own.n_points} points where the others have {count}."
        elif own is scheme or own.point_names == scheme.point_names or not named(own):
            kept.append(replace(entry, sample=replace(entry.sample, scheme=scheme)))
            continue
        elif set(own.point_names) == set(scheme.point_names):
            kept.append(replace(entry, sample=in_scheme(entry.sample, scheme)))
            continue
        else:
            odd = next(name for name in own.point_names if name not in scheme.point_names)
            cause = f"has a point “{odd}” that the others lack."
        problems.append(Problem(entry.source, f"{cause} Correct it, or import it on its own."))
    return kept


def _each_object_once(entries: list[Entry], problems: list[Problem]) -> list[Sample]:
    """Drop an object's copies in other files, keeping whatever details only they have."""
    groups = defaultdict(list)
    for entry in entries:
        groups[entry.sample.path or without_image_suffix(entry.sample.name)].append(entry)
    kept: dict[Entry, Sample] = {}
    for group in groups.values():
        originals: list[Entry] = []
        for copies in _by_origin(group):
            unmatched = list(originals)
            for entry in copies:
                twin = min(unmatched, key=lambda other: _gap(entry, other), default=None)
                if twin is None or _gap(entry, twin) > _SAME_OBJECT:
                    originals.append(entry)
                    kept[entry] = entry.sample
                    continue
                unmatched.remove(twin)
                kept[twin] = _with_details(kept[twin], entry.sample)
                if _disagree(entry.sample, twin.sample):
                    cause = (
                        f"labels the same object as {twin.source}, differently, and is not used."
                    )
                    problems.append(Problem(entry.source, f"{cause} To use it, import it alone."))
    return [kept[entry] for entry in entries if entry in kept]


def _by_origin(entries: list[Entry]) -> list[list[Entry]]:
    """One image's entries by the export that they are from, which has each object once."""
    origins = defaultdict(list)
    # dlib's whole pixels are the poorest copy.
    for entry in sorted(entries, key=lambda entry: entry.format == "dlib"):
        one_file = FORMATS[entry.format].one_file
        origins[entry.format, entry.file if one_file else entry.file.parent].append(entry)
    return list(origins.values())


def _gap(entry: Entry, other: Entry) -> float:
    """The median distance between two entries' points, as a share of the object's size."""
    a, b = entry.sample, other.sample
    if a.frame != b.frame:
        return 0.0  # Without the image, the name is all that there is to go by.
    distances = np.linalg.norm(a.points - b.points, axis=1)
    shared = np.isfinite(distances)
    if not shared.any():
        return np.inf
    if a.path is None:
        # Two studies may both have a specimen 1, and aligned shapes all lie close together.
        tolerance = _SAME_LABELS_PIXELS if "dlib" in (entry.format, other.format) else 1e-3
        return 0.0 if distances[shared].max() < tolerance else np.inf
    size = np.linalg.norm(np.ptp(a.points[shared], axis=0))
    return float(np.median(distances[shared]) / max(size, 2 / _SAME_OBJECT))


def _disagree(copy: Sample, original: Sample) -> bool:
    if copy.frame != original.frame:
        return False
    moved = np.abs(copy.points - original.points) > _SAME_LABELS_PIXELS
    return bool(moved.any() or (np.isnan(original.points) & np.isfinite(copy.points)).any())


def _with_details(sample: Sample, copy: Sample) -> Sample:
    fields = [f for f in _DETAILS if sample.frame == copy.frame or f not in ("box", "curves")]
    return replace(sample, **{f: getattr(sample, f) or getattr(copy, f) for f in fields})


def _with_scheme(samples: list[Sample], scheme: Scheme) -> list[Sample]:
    own = samples[0].scheme.point_names
    if own != scheme.point_names and set(own) == set(scheme.point_names):
        return [in_scheme(sample, scheme) for sample in samples]
    return [replace(sample, scheme=scheme) for sample in samples]


def _completed_scheme(samples: list[Sample]) -> Scheme:
    """The files' scheme, with what the shapes reveal: a built-in one, or mirror pairs."""
    scheme = samples[0].scheme
    for built_in in BUILT_IN_SCHEMES:
        if set(scheme.point_names) == set(built_in.point_names):
            return built_in
    shapes = np.array([sample.points for sample in samples[:: 1 + len(samples) // 2000]])
    if known := recognize_scheme(shapes):
        return replace(known, point_names=scheme.point_names) if has_names(scheme) else known
    if scheme.mirror is not None:
        return scheme
    return replace(scheme, mirror=propose_mirror(mean_shape(shapes)))
