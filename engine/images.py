"""The one place where image files become upright `uint8` RGB arrays, and back."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ExifTags, ImageOps

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.records import Array, Image, Points

MAX_PIXELS = 170_000_000
_FORMATS = {
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
    ".bmp": "BMP",
    ".pgm": "PPM",
    ".ppm": "PPM",
    ".gif": "GIF",
}
IMAGE_SUFFIXES = tuple(_FORMATS)
_SAVE_OPTIONS: dict[str, dict[str, int]] = {
    "JPEG": {"quality": 92},
    "PNG": {"compress_level": 3},
    "WEBP": {"quality": 92},
}
_QUARTER_TURNS = (5, 6, 7, 8)


def is_image(path: str | Path) -> bool:
    return Path(path).suffix.lower() in _FORMATS


def read_image(path: str | Path) -> Image:
    return _decode(Path(path), str(path))


def decode_image(data: bytes, name: str) -> Image:
    """Decode a file's bytes; `name` is only for messages."""
    return _decode(io.BytesIO(data), name)


def image_size(path: str | Path) -> tuple[int, int]:
    """The upright width and height, from the file's header."""
    with _opened(Path(path), str(path)) as picture:
        width, height = picture.size
        # Pillow reports a TIFF's size already turned.
        turned = picture.format != "TIFF" and _orientation(picture) in _QUARTER_TURNS
        return (height, width) if turned else (width, height)


def is_stored_upright(path: str | Path) -> bool:
    """Whether a program that ignores EXIF orientation sees this image as we do."""
    with _opened(Path(path), str(path)) as picture:
        return _orientation(picture) not in range(2, 9)


def is_plain(path: str | Path, suffix: str) -> bool:
    """Whether the file is upright, opaque, 8-bit gray or color, and of the kind `suffix` names."""
    with _opened(Path(path), str(path)) as picture:
        kind = "JPEG" if picture.format == "MPO" else picture.format
        simple = picture.mode in ("L", "RGB", "P") and not picture.has_transparency_data
        upright = _orientation(picture) not in range(2, 9)
        return simple and upright and kind == _FORMATS.get(suffix.lower())


def stored_to_upright(points: Points, path: str | Path) -> Points | None:
    """Move points placed on an image stored a quarter turn off; None for any other image."""
    width, height = image_size(path)
    with _opened(Path(path), str(path)) as picture:
        orientation = _orientation(picture)
    if orientation not in _QUARTER_TURNS:
        return None
    y, x = points.T
    x = width - 1 - x if orientation in (6, 7) else x
    y = height - 1 - y if orientation in (7, 8) else y
    return np.stack([x, y], axis=1)


def encode_image(image: Image, suffix: str) -> bytes:
    """The bytes of an image file of the kind that `suffix`, such as `.png`, names."""
    kind = _FORMATS.get("." + suffix.lower().lstrip("."))
    if kind is None:
        raise ShapewrightError(f"Images cannot be saved as {suffix}. Use .png or .jpg.")
    data = io.BytesIO()
    PIL.Image.fromarray(image).save(data, kind, **_SAVE_OPTIONS.get(kind, {}))
    return data.getvalue()


@contextmanager
def _opened(file: Path | io.BytesIO, name: str) -> Iterator[PIL.Image.Image]:
    try:
        with PIL.Image.open(file, formats=list(dict.fromkeys(_FORMATS.values()))) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise PIL.Image.DecompressionBombError
            yield picture
    except PIL.Image.DecompressionBombError:
        raise ShapewrightError(
            f"{name} has more than {MAX_PIXELS // 10**6} megapixels. Scale it down or crop it."
        ) from None
    except PIL.UnidentifiedImageError:
        raise ShapewrightError(
            f"{name} is not a JPEG, PNG, TIFF, WebP, BMP, PGM or GIF image, or is damaged. "
            "Save it again in one of these formats."
        ) from None
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise ShapewrightError(
            f"{name} cannot be opened: {error.strerror}. Check the path."
        ) from None
    # Pillow's decoders raise a dozen unrelated types on damaged files.
    except Exception as error:
        raise ShapewrightError(
            f"{name} is damaged or incomplete ({error}). Copy it again from the original."
        ) from error


def _orientation(picture: PIL.Image.Image) -> int:
    # The PNG reader's own `getexif` decodes every pixel, in case EXIF data follows them.
    return PIL.Image.Image.getexif(picture).get(ExifTags.Base.Orientation, 1)


def _decode(file: Path | io.BytesIO, name: str) -> Image:
    with _opened(file, name) as picture:
        if _orientation(picture) != 1:
            ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith(("I", "F")):
            picture = PIL.Image.fromarray(_to_8_bits(np.asarray(picture)))
        if picture.has_transparency_data:
            white = PIL.Image.new("RGBA", picture.size, "white")
            picture = PIL.Image.alpha_composite(white, picture.convert("RGBA"))
        return np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))


def _to_8_bits(values: Array) -> Image:
    """Scale by the bits in use: cameras store 10, 12 or 14 bits in 16-bit files."""
    levels = np.nan_to_num(values.astype(np.float32), posinf=0).clip(min=0)
    peak = float(levels.max())
    depths = (8, 10, 12, 14, 16) if values.dtype.kind != "f" else (1, 8, 10, 12, 14, 16)
    white = next((2**bits - 1 for bits in depths if peak < 2**bits), peak)
    return np.rint(levels * (255 / white)).clip(max=255).astype(np.uint8)
