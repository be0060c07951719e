"""What an export leaves out, in words."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from shapewright.engine.formats.base import Format
from shapewright.engine.formats.skeletons import has_names
from shapewright.engine.records import Problem, Sample
from shapewright.engine.schemes import BUILT_IN_SCHEMES, mean_shape
from shapewright.engine.shape.symmetry import propose_mirror

FEATURES: dict[str, tuple[str, Callable[[Sample], object]]] = {
    "absent": ("Absent points", lambda sample: np.isnan(sample.points).any()),
    "hidden": ("Marks on hidden points", lambda sample: sample.hidden),
    "box": ("Boxes", lambda sample: sample.box),
    "scale": ("Scales", lambda sample: sample.scale),
    "curves": ("Curves", lambda sample: sample.curves),
    "specimen": ("Specimen IDs", lambda sample: sample.specimen),
    "person": ("Person labels", lambda sample: sample.person),
    "session": ("Session labels", lambda sample: sample.session),
    "split": ("Split labels", lambda sample: sample.split),
}
"""Besides these, a format may hold the image's `size`, and `names`, `contours` and `mirror`."""


def losses(samples: Sequence[Sample], format: Format) -> Iterator[Problem]:
    left_out = f"left out, as {format.title} has no place for them."
    for key, (title, has) in FEATURES.items():
        affected = [] if key in format.holds else [sample for sample in samples if has(sample)]
        if affected and key == "absent":
            cause = (
                f"written as {format.absent_as}, "
                f"which other readers of {format.title} may not understand."
            )
            yield Problem(f"{title} of {some_of(affected)}", cause)
        elif affected:
            yield Problem(f"{title} of {some_of(affected)}", left_out)
    if "size" in format.holds and (unsized := [s for s in samples if s.image_size is None]):
        yield Problem(f"Sizes of {some_of(unsized)}", "written as 0, since the images are missing.")
    yield from (Problem(part, left_out) for part in _lost_of_scheme(samples, format))


def _lost_of_scheme(samples: Sequence[Sample], format: Format) -> Iterator[str]:
    scheme = samples[0].scheme
    if scheme in BUILT_IN_SCHEMES:
        return  # The order of the points says it all, here and in other tools.
    if "names" not in format.holds and has_names(scheme):
        yield "Point names"
    if "contours" not in format.holds and scheme.contours:
        yield "Contours"
    if "mirror" not in format.holds and scheme.mirror is not None:
        shapes = np.array([sample.points for sample in samples])
        if propose_mirror(mean_shape(shapes)) != scheme.mirror:
            yield "Mirror pairs"


def some_of(samples: Sequence[Sample]) -> str:
    return first_few(list(dict.fromkeys(sample.name for sample in samples)))


def first_few(names: Sequence[str]) -> str:
    """`a.jpg`, or `a.jpg, b.jpg, c.jpg and 12 more`."""
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
