"""Every kind of image file gives the landmarks of its plain equivalent."""

import cv2
import numpy as np
import PIL.Image
import pytest

from shapewright.engine import read_image
from shapewright.engine.fitting.starter import starter_model
from shapewright.engine.shape.procrustes import bounding_box
from tests.formats.making import save_turned

LOSSY = (".jpg", ".webp")
MODES = {
    ".jpg": ("RGB", "L", "CMYK"),
    ".png": ("RGB", "L", "RGBA", "LA", "P"),
    ".tif": ("RGB", "L", "RGBA", "CMYK"),
    ".webp": ("RGB", "RGBA"),
    ".bmp": ("RGB", "L", "P"),
    ".pgm": ("L",),
    ".gif": ("L", "P"),
}


@pytest.fixture(scope="module")
def face(new_faces):
    # Not square, so that a missed quarter turn cannot go unnoticed.
    return read_image(new_faces[0].path)[:, :-20], bounding_box(new_faces[0].points)


def assert_fits_like(path, plain, box):
    fit, expected = (starter_model().fit(image, box) for image in (read_image(path), plain))
    apart = np.linalg.norm(fit.points - expected.points, axis=1).mean()
    assert fit.ok and apart <= (0.35 if path.suffix in LOSSY else 0)


@pytest.mark.parametrize(("suffix", "mode"), [(s, mode) for s in MODES for mode in MODES[s]])
def test_each_format_and_color_mode(face, tmp_path, suffix, mode):
    picture, path = PIL.Image.fromarray(face[0]).convert(mode), tmp_path / f"测试 é{suffix}"
    picture.save(path, **({"quality": 95} if suffix in LOSSY else {}))
    assert_fits_like(path, np.asarray(picture.convert("RGB")), face[1])


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
def test_16_bits(face, tmp_path, suffix, bits):
    plain = cv2.cvtColor(face[0], cv2.COLOR_RGB2GRAY) if suffix == ".pgm" else face[0]
    deep = np.rint(plain * ((2**bits - 1) / 255)).astype(np.uint16)
    path = tmp_path / f"deep{suffix}"
    path.write_bytes(cv2.imencode(suffix, deep if deep.ndim == 2 else deep[..., ::-1])[1].tobytes())
    assert_fits_like(path, plain, face[1])


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_exif_orientation(face, tmp_path, suffix, orientation):
    options = {"quality": 95} if suffix in LOSSY else {}
    assert_fits_like(save_turned(tmp_path / f"a{suffix}", orientation, face[0], **options), *face)
