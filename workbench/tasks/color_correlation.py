"""How far each color space decorrelates a project's photos: Table 1 of Ionita and Corcoran."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from pathlib import Path

import numpy as np

from shapewright.db.images import ImageRecord
from shapewright.engine.color import SPACE_LABELS, channel_correlations
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.images import read_image
from shapewright.engine.ranking import rank
from shapewright.engine.records import Array, Problem, Progress, Sample
from shapewright.engine.segmentation import mask_of, outline
from shapewright.workbench.tasks.color import COLOR_SPACES
from shapewright.workbench.tasks.held_out import mean_of_present
from shapewright.workbench.tasks.parallel import map_in_threads
from shapewright.workbench.tasks.result_tables import ResultTable, ranking_in_words

PAPER_TOTALS = {
    "rgb": (0.91, 0.07),
    "klt": (0, 0),
    "i1i2i3": (0.35, 0.15),
    "lalphabeta": (0.44, 0.13),
}
"""The mean and deviation of the total correlation in Table 1 of Ionita and Corcoran."""
PAIRS = ("ρ12", "ρ13", "ρ23", "Total")
EXPLANATION = (
    "Mean ± deviation of each photo's absolute correlations between its channels: 1 if they repeat "
    "each other, 0 if each tells something new. The paper is Ionita and Corcoran's. A photo with a "
    "constant channel, as a gray one has, is left out."
)
_CORRELATED_PIXELS = 30_000


@dataclass(frozen=True, eq=False)
class Correlations:
    values: Array
    """`(images, COLOR_SPACES, 4)`: absolute ρ12, ρ13, ρ23 and their mean; NaN where undefined."""
    groups: Array
    """`(images,)`: the same number for those of one person or, if that is unknown, one file."""
    problems: Sequence[Problem]

    @property
    def means(self) -> Array:
        return mean_of_present(self.values, axis=0)

    @property
    def deviations(self) -> Array:
        return np.sqrt(mean_of_present((self.values - self.means) ** 2, axis=0))

    @property
    def defined(self) -> Array:
        """For each space, on how many images the total is defined."""
        return np.isfinite(self.values[..., 3]).sum(axis=0)

    def table(self) -> ResultTable:
        """For people: each cell a mean ± deviation, with the paper's total beside ours."""
        rows = [
            [
                SPACE_LABELS[space],
                *map(spelled, self.means[index], self.deviations[index]),
                spelled(*PAPER_TOTALS[space]) if space in PAPER_TOTALS else None,
                int(self.defined[index]),
            ]
            for index, space in enumerate(COLOR_SPACES)
        ]
        return ResultTable(["Space", *PAIRS, "Paper's total", "Photos"], rows, caption=EXPLANATION)

    def verdict(self) -> str:
        """Which fixed space won, and whether by more than chance. Empty if all photos are gray."""
        # KLT is made for each photo so as to reach 0.
        fixed = [index for index, space in enumerate(COLOR_SPACES) if space != "klt"]
        totals = self.values[:, fixed, 3]
        if not (whole := np.isfinite(totals).all(axis=1)).any():
            return ""
        names = [SPACE_LABELS[COLOR_SPACES[index]] for index in fixed]
        ranking = rank(totals[whole].T, self.groups[whole])
        words = ranking_in_words(ranking, names, "the least correlated channels")
        return f"Of the fixed spaces, {words}"

    def numbers(self) -> ResultTable:
        names = [f"{of}_{kind}" for of in ("r12", "r13", "r23", "total") for kind in ("mean", "sd")]
        numbers = np.dstack([self.means, self.deviations]).reshape(-1, 8).round(4).tolist()
        rows = zip(COLOR_SPACES, numbers, self.defined.tolist(), strict=True)
        return ResultTable(["space", *names, "photos"], [[s, *row, n] for s, row, n in rows])


def spelled(correlation: float, deviation: float | None = None) -> str:
    if np.isnan(correlation):
        return "undefined"
    return f"{correlation:z.2f}" + ("" if deviation is None else f" ± {deviation:.2f}")


def correlate(
    images: Sequence[ImageRecord], samples: Sequence[Sample] | None, progress: Progress
) -> Correlations:
    """Over each whole image, or with `samples` over each of their hulls."""
    parts = [(image.path, image.name, image.person, b"") for image in images]
    if samples is not None:
        parts = [(s.path, s.name, s.person, outline(s.points).tobytes()) for s in samples if s.path]

    def one(part: tuple[Path, str, str | None, bytes]) -> Array | Problem:
        path, name, _, hull = part
        try:
            return _correlations(path, hull)
        except ShapewrightError as error:
            return Problem(name, str(error).replace(str(path), "The file", 1))

    results = map_in_threads(one, parts, progress, "Image")
    read = np.array([not isinstance(result, Problem) for result in results], bool)
    values = np.array(list(compress(results, read))).reshape(-1, len(COLOR_SPACES), 4)
    groups = np.unique([person or name for _, name, person, _ in parts], return_inverse=True)[1]
    return Correlations(values, groups[read], [r for r in results if isinstance(r, Problem)])


@lru_cache(maxsize=50_000)
def _correlations(path: Path, hull: bytes) -> Array:
    """A project's images never change under their path."""
    image = read_image(path)
    pixels = image.reshape(-1, 3)
    if hull:
        pixels = image[mask_of([np.frombuffer(hull).reshape(-1, 2)], image.shape[1::-1])]
    if not len(pixels):
        raise ShapewrightError("Its landmarks enclose no pixel of the image.")
    # Picked, not averaged: a reduced copy would have less noise, and so other correlations.
    if len(pixels) > _CORRELATED_PIXELS:
        pixels = pixels[np.random.default_rng(0).integers(len(pixels), size=_CORRELATED_PIXELS)]
    return np.abs([channel_correlations(pixels, space) for space in COLOR_SPACES])
