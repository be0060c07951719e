import io
import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import atomic_write
from shapewright.engine.images import decode_image, encode_image, image_size, read_image
from tests.formats.making import DOT, brightest, save_turned

RAMP = np.linspace(0, 255, 20 * 40 * 3).reshape(20, 40, 3).astype(np.uint8)
RAMP[..., 1] //= 2
GRAY = np.repeat(RAMP[..., :1], 3, axis=2)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(tmp_path, suffix, orientation):
    path = save_turned(tmp_path / f"测试 é{suffix}", orientation)
    image = read_image(path)
    assert (image.shape, image_size(path), brightest(image)) == ((20, 40, 3), (40, 20), DOT)
    assert np.array_equal(decode_image(path.read_bytes(), "upload"), image)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp", ".ppm", ".jpg", ".webp", ".gif"])
def test_encoding_round_trips(suffix):
    error = np.abs(decode_image(encode_image(RAMP, suffix), "a").astype(int) - RAMP).mean()
    assert error <= (3 if suffix in (".jpg", ".webp", ".gif") else 0)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize(
    ("suffix", "plain"),
    [(".png", GRAY), (".tif", GRAY), (".pgm", GRAY), (".png", RAMP), (".tif", RAMP)],
)
def test_16_bit_files_look_like_their_plain_equivalent(suffix, plain, bits):
    deep = np.rint(plain * ((2**bits - 1) / 255)).astype(np.uint16)
    data = cv2.imencode(suffix, deep[..., 0] if plain is GRAY else deep[..., ::-1])[1].tobytes()
    assert np.array_equal(decode_image(data, "deep"), plain)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_alpha_is_laid_over_white(dtype):
    top = np.iinfo(dtype).max
    pixels = np.array([[[0, 0, top, top], [0, 0, 0, 0]]], dtype)
    image = decode_image(cv2.imencode(".png", pixels)[1].tobytes(), "alpha")
    assert image.tolist() == [[[255, 0, 0], [255, 255, 255]]]


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk_keeps_its_colors(tmp_path, suffix):
    PIL.Image.fromarray(RAMP).convert("CMYK").save(tmp_path / f"a{suffix}")
    assert np.abs(read_image(tmp_path / f"a{suffix}").astype(int) - RAMP).mean() < 2


def test_a_photo_with_broken_exif_still_opens():
    data = io.BytesIO()
    PIL.Image.fromarray(RAMP).save(data, "JPEG", exif=b"Exif\0\0nonsense, and no TIFF header")
    assert decode_image(data.getvalue(), "a.jpg").shape == RAMP.shape


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp"])
def test_a_truncated_file_is_refused(suffix):
    noise = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    with pytest.raises(ShapewrightError, match="cut is damaged or incomplete"):
        decode_image(encode_image(noise, suffix)[:2000], "cut")


def test_too_many_pixels_are_refused_from_the_header():
    data = bytearray(encode_image(RAMP, ".png"))
    data[16:24] = struct.pack(">II", 20_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(ShapewrightError, match="more than 170 megapixels"):
        decode_image(bytes(data), "huge.png")


@pytest.mark.filterwarnings("ignore")
@given(
    st.sampled_from([".jpg", ".png", ".tif", ".webp", ".gif"]),
    st.dictionaries(st.integers(12, 99), st.integers(0, 255), max_size=3),
)
def test_damage_raises_only_our_error(suffix, changes):
    data = bytearray(encode_image(RAMP, suffix))
    for position, value in changes.items():
        data[position] = value
    try:
        assert decode_image(bytes(data), "a").shape[2] == 3
    except ShapewrightError as error:
        assert str(error).startswith("a ")


def test_a_write_that_fails_midway_leaves_the_earlier_file(tmp_path, monkeypatch):
    atomic_write(tmp_path / "a.pts", b"earlier")

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(ShapewrightError, match="No space left"):
        atomic_write(tmp_path / "a.pts", b"later")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]
