"""The paper's eigenfaces and tree over all photos: to look at, and never to measure with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapewright.engine.recognition.classifiers import TREE_EIGENFACES, Tree, grow_tree
from shapewright.engine.recognition.eigenfaces import Eigenfaces, learn_eigenfaces
from shapewright.engine.recognition.experiment import usable_faces
from shapewright.engine.recognition.features import reduced_mask
from shapewright.engine.recognition.photos import Photo
from shapewright.engine.recognition.pipeline import Pipeline, learn_encoder
from shapewright.engine.records import Array
from shapewright.engine.shape.wireframe_fit import Rig

_EXAMPLES = 24


@dataclass(frozen=True, eq=False)
class Overview:
    normalization: str
    mask: Array
    """The pixels that the vectors hold, in reading order."""
    eigenfaces: Eigenfaces
    tree: Tree
    people: tuple[str, ...]
    example_names: tuple[str, ...]
    examples: Array
    """Some photos' vectors, to reconstruct."""


def overview_of(photos: Sequence[Photo], like: Pipeline, rig: Rig | None, seed: int) -> Overview:
    """Of gray pixels, normalized as in the pipeline `like`."""
    faces = usable_faces(photos)
    pipeline = Pipeline(like.normalization, features="pixels", warp=like.warp)
    encoder = learn_encoder(pipeline, list(faces.values()), rig)
    vectors = encoder.encode(list(faces.values()), mirrored=False)[:, 0]
    people, owners = np.unique([photos[index].person for index in faces], return_inverse=True)
    basis = learn_eigenfaces(vectors, like.eigenfaces or TREE_EIGENFACES, seed)
    step = (len(faces) - 1) // _EXAMPLES + 1
    return Overview(
        like.normalization,
        reduced_mask(encoder.normalizer.mask),
        basis,
        grow_tree(basis, vectors, owners, seed),
        tuple(people.tolist()),
        tuple(photos[index].name for index in list(faces)[::step]),
        vectors[::step],
    )
