import numpy as np
import PIL.Image
import pytest

from shapewright.engine import Sample, Scheme, ShapewrightError
from shapewright.workbench.tasks.masks import write_masks

SQUARE = np.array([[0, 0], [4, 0], [4, 4], [0, 4]]) + 0.5


@pytest.fixture
def samples(tmp_path):
    for name in ("a.jpg", "a.png"):
        PIL.Image.new("RGB", (20, 10), "red").save(tmp_path / name)
    places = [("a.jpg", 0), ("a.jpg", (10, 2)), ("a.png", 1)]
    return [Sample(tmp_path / n, SQUARE + at, Scheme.numbered(4), n) for n, at in places]


def test_each_image_gets_a_mask_and_each_object_a_cut_out(samples, tmp_path):
    assert write_masks(samples, tmp_path / "out") == 5
    files = {path.name: np.array(PIL.Image.open(path)) for path in (tmp_path / "out").iterdir()}
    assert {name: pixels.shape for name, pixels in files.items()} == {
        "a-mask.png": (10, 20),
        "a-cutout-1.png": (4, 4, 4),
        "a-cutout-2.png": (4, 4, 4),
        "a (2)-mask.png": (10, 20),
        "a (2)-cutout.png": (4, 4, 4),
    }
    assert (files["a-mask.png"] == 255).sum() == 32


def test_a_mask_that_someone_changed_is_replaced_only_on_request(samples, tmp_path):
    out = tmp_path / "out"
    write_masks(samples, out)
    write_masks(samples, out)
    (out / "a-mask.png").write_bytes(b"retouched")
    with pytest.raises(ShapewrightError, match=r"would replace .*a-mask\.png"):
        write_masks(samples, out)
    assert (out / "a-mask.png").read_bytes() == b"retouched"
    write_masks(samples, out, overwrite=True)
    assert PIL.Image.open(out / "a-mask.png").size == (20, 10)
