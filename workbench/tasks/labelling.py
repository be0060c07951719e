"""Person, session and split labels for a project's images."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from shapewright.db.images import ImageRecord, list_images, update_images
from shapewright.db.project import Project
from shapewright.engine.errors import ShapewrightError
from shapewright.engine.formats.labels import Labels, match_labels, read_labels


def apply_labels(project: Project, labels: Mapping[str, Labels]) -> dict[int, dict[str, str]]:
    """Set the fields that are given, by image name. Returns what `update_images` takes to undo."""
    with project.write():
        images = [image for image in list_images(project) if image.name in labels]
        given = {image.id: given_fields(labels[image.name]) for image in images}
        update_images(project, given)
    return {image.id: {f: getattr(image, f) for f in given[image.id]} for image in images}


def given_fields(record: object) -> dict[str, Any]:
    """The person, session, split and scale of an image, a sample or labels, as far as given."""
    fields = ("person", "session", "split", "scale")
    return {field: value for field in fields if (value := getattr(record, field, None))}


def labels_from_table(names: Sequence[str], path: Path) -> dict[str, Labels]:
    found = match_labels(names, read_labels(path))
    if not found:
        example = f", such as {names[0]}," if names else ""
        raise ShapewrightError(
            f"{path.name} names none of the images. "
            f"Put their file names{example} in its image column."
        )
    return found


def labels_from_upload(names: Sequence[str], file_name: str, data: bytes) -> dict[str, Labels]:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "labels.csv"
        path.write_bytes(data)
        try:
            return labels_from_table(names, path)
        except ShapewrightError as error:
            cause = str(error).removeprefix(str(path)).removeprefix(path.name)
            raise ShapewrightError(f"{file_name}{cause}") from None


def random_split(images: Sequence[ImageRecord], test_share: float) -> dict[str, Labels]:
    """Set about this share of the people aside for testing. Nobody is in both splits."""
    owners = {
        image.name: (image.person or "", "" if image.person else image.name) for image in images
    }
    groups = sorted(set(owners.values()))
    count = min(max(round(test_share * len(groups)), 1), len(groups) - 1)
    tested = set(random.Random(0).sample(groups, max(count, 0)))
    return {
        name: Labels(split="test" if owner in tested else "train") for name, owner in owners.items()
    }
