"""A small data set of rendered people, written as a user's own would be."""

from pathlib import Path

import numpy as np

from shapewright.engine.files import atomic_write
from shapewright.engine.formats import write_dataset
from shapewright.engine.formats.tables import write_table
from shapewright.engine.images import encode_image
from shapewright.engine.records import Sample
from shapewright.engine.schemes import IBUG_68
from shapewright.sample_data.casting import random_identity, random_portrait
from shapewright.sample_data.renderer import render

_WILDNESS = 0.4


def write_faces(
    folder: Path | str,
    people: int = 8,
    per_person: int = 4,
    seed: int = 0,
    size: tuple[int, int] = (320, 320),
) -> list[Sample]:
    """Write JPEGs such as `rendered-03-2.jpg`, their `.pts` files and `labels.csv`.

    Each photo is a session of its own. Asking for more people or photos keeps the earlier ones.
    """
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    samples = []
    for number in range(1, people + 1):
        rng = np.random.default_rng([seed, number])
        identity, person = random_identity(rng, _WILDNESS), f"rendered-{number:02}"
        for session in map(str, range(1, per_person + 1)):
            image, points, _ = render(random_portrait(rng, _WILDNESS, identity), size)
            path = folder / f"{person}-{session}.jpg"
            atomic_write(path, encode_image(image, path.suffix))
            samples.append(
                Sample(
                    path,
                    points,
                    IBUG_68,
                    path.name,
                    image_size=size,
                    person=person,
                    session=session,
                )
            )
    write_dataset(samples, folder, "pts")
    rows = [(sample.name, sample.person, sample.session) for sample in samples]
    atomic_write(folder / "labels.csv", write_table(("image", "person", "session"), rows))
    return samples
