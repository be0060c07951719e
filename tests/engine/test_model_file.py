import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewright.engine import ShapewrightError, load_model, read_image


@pytest.fixture(scope="module")
def saved(leaf_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.npz"
    leaf_model.save(path)
    return path


def rewritten(saved, folder, change):
    arrays = dict(np.load(saved))
    manifest = json.loads(arrays["manifest"].tobytes())
    change(manifest, arrays)
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    np.savez(folder / "changed.npz", **arrays)
    return folder / "changed.npz"


def test_a_loaded_model_is_the_saved_one(leaf_model, leaves, saved):
    loaded, image = load_model(str(saved)), read_image(leaves[0].path)
    assert (loaded.scheme, loaded.summary) == (leaf_model.scheme, leaf_model.summary)
    for pins in (None, {1: (70.0, 50.0)}):
        before, after = leaf_model.fit(image, pinned=pins), loaded.fit(image, pinned=pins)
        assert np.array_equal(before.points, after.points)
        assert np.array_equal(before.uncertainty, after.uncertainty)


def test_a_newer_format_is_refused(saved, tmp_path):
    newer = rewritten(saved, tmp_path, lambda manifest, _: manifest.update(version=99))
    with pytest.raises(ShapewrightError, match="newer Shapewright"):
        load_model(newer)


def test_other_files_are_refused(tmp_path):
    np.savez(tmp_path / "other.npz", values=np.arange(3))
    (tmp_path / "text.npz").write_text("not a model")
    for name, message in [
        ("other.npz", "not a Shapewright model"),
        ("text.npz", "not a model file"),
        ("missing.npz", "cannot be opened"),
    ]:
        with pytest.raises(ShapewrightError, match=f"{name}.*{message}"):
            load_model(tmp_path / name)


def test_loading_unpickles_nothing_and_builds_only_known_records(saved, tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    for change in (
        lambda _, arrays: arrays.update({"placement.turns": np.array([Touch()], object)}),
        lambda manifest, _: manifest["model"].update(record="Path"),
    ):
        with pytest.raises(ShapewrightError, match="damaged"):
            load_model(rewritten(saved, tmp_path, change))
    assert not (tmp_path / "ran").exists()


@given(st.data())
def test_a_truncated_file_is_refused(saved, data):
    content = saved.read_bytes()
    cut = saved.with_name("cut.npz")
    cut.write_bytes(content[: data.draw(st.integers(0, len(content) - 1))])
    with pytest.raises(ShapewrightError, match="damaged or incomplete"):
        load_model(cut)


@given(st.data())
def test_arrays_that_do_not_fit_together_are_refused(saved, data):
    def shorten(_, arrays):
        unconstrained = {"manifest", "placement.turns"}
        name = data.draw(st.sampled_from(sorted(arrays.keys() - unconstrained)))
        arrays[name] = arrays[name][:-1]

    with pytest.raises(ShapewrightError, match="damaged"):
        load_model(rewritten(saved, saved.parent, shorten))
