"""Rendered faces, drawn leaves, and one model of each, shared by the engine's tests."""

import pytest

from shapewright.engine.training import train_and_validate
from shapewright.sample_data import write_faces
from tests.engine.leaves import write_leaves


@pytest.fixture(scope="session")
def known_faces(tmp_path_factory):
    return write_faces(tmp_path_factory.mktemp("known"), people=16, per_person=2, seed=11)


@pytest.fixture(scope="session")
def new_faces(tmp_path_factory):
    return write_faces(tmp_path_factory.mktemp("new"), people=20, per_person=1, seed=12)


@pytest.fixture(scope="session")
def face_training(known_faces):
    return train_and_validate(known_faces, effort=0.6)


@pytest.fixture(scope="session")
def face_model(face_training):
    return face_training.model


@pytest.fixture(scope="session")
def leaves(tmp_path_factory):
    return write_leaves(tmp_path_factory.mktemp("leaves"), 10)


@pytest.fixture(scope="session")
def leaf_model(leaves):
    return train_and_validate(leaves).model
