"""The benchmark data sets, with their fixed training and test splits."""

import csv
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from shapewright.engine import Sample, read_dataset

DATA = Path(os.environ.get("SHAPEWRIGHT_DATA", Path(__file__).parents[2] / "shared" / "data"))
_WINGS_FOR_TRAINING = 38


@dataclass(frozen=True)
class Split:
    """No person is on both sides. Each sample's box is where fits start."""

    name: str
    train: Sequence[Sample]
    test: Sequence[Sample]

    def first(self, count: int | None) -> Sequence[Sample]:
        """So many training images: evenly spaced faces, or the first wings. None means all."""
        if count is None or self.name == "flywings":
            return self.train[:count]
        return [self.train[i * len(self.train) // count] for i in range(count)]

    def for_tuning(self) -> "Split":
        """The training side alone, with a quarter of its people or images set apart."""
        groups = sorted({sample.person or sample.name for sample in self.train})
        apart = set(groups[2::4])
        train = [sample for sample in self.train if (sample.person or sample.name) not in apart]
        return Split(self.name, train, [sample for sample in self.train if sample not in train])


@cache
def load_split(name: str) -> Split:
    """`muct`, `imm` or `flywings`."""
    if not (DATA / name).is_dir():
        raise SystemExit(f"{DATA / name} is missing. Set SHAPEWRIGHT_DATA to the data's folder.")
    samples = read_dataset(DATA / name)
    if name == "flywings":
        wings = [replace(wing, box=(0, 0, *wing.image_size)) for wing in samples if wing.image_size]
        return Split(name, wings[:_WINGS_FOR_TRAINING], wings[_WINGS_FOR_TRAINING:])
    by_name = {sample.name: sample for sample in samples}
    with (DATA / f"{name}-index.csv").open(newline="") as index:
        faces = [_described(by_name[row["image"]], row) for row in csv.DictReader(index)]
    return Split(name, *([f for f in faces if f.split == side] for side in ("train", "test")))


def _described(sample: Sample, row: dict[str, str]) -> Sample:
    left, top, width, height = (float(row[key]) for key in ("left", "top", "width", "height"))
    box = (left, top, width, height)
    return replace(
        sample, person=row["person"], session=row["session"], split=row["split"], box=box
    )
