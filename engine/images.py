"""The one place where image files become upright `uint8` RGB arrays, and back."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ExifTags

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
_TURN_UPRIGHT = {
    2: PIL.Image.Transpose.FLIP_LEFT_RIGHT,
    3: PIL.Image.Transpose.ROTATE_180,
    4: PIL.Image.Transpose.FLIP_TOP_BOTTOM,
    5: PIL.Image.Transpose.TRANSPOSE,
    6: PIL.Image.Transpose.ROTATE_270,
    7: PIL.Image.Transpose.TRANSVERSE,
    8: PIL.Image.Transpose.ROTATE_90,
}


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
        return _orientation(picture) not in _TURN_UPRIGHT


def is_plain(path: str | Path, suffix: str) -> bool:
    """Whether the file is upright, opaque, 8-bit gray or color, and of the kind `suffix` names."""
    with _opened(Path(path), str(path)) as picture:
        kind = "JPEG" if picture.format == "MPO" else picture.format
        simple = picture.mode in ("L", "RGB", "P") and not picture.has_transparency_data
        upright = _orientation(picture) not in _TURN_UPRIGHT
        return (
            simple
            and upright
            and not _is_deep_color(picture)
            and kind == _FORMATS.get(suffix.lower())
        )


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
        # Given a path, Pillow maps the file into memory, and then garbles a turned TIFF.
        with (
            file.open("rb") if isinstance(file, Path) else file as stream,
            PIL.Image.open(stream, formats=list(dict.fromkeys(_FORMATS.values()))) as picture,
        ):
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
        # Both libraries turn a TIFF upright by themselves.
        turn = None if picture.format == "TIFF" else _TURN_UPRIGHT.get(_orientation(picture))
        if _is_deep_color(picture):
            picture = _decode_deep_color(file)
        elif picture.mode.startswith(("I", "F")):
            picture = PIL.Image.fromarray(_to_8_bits(np.asarray(picture)))
        if turn is not None:
            picture = picture.transpose(turn)
        if picture.has_transparency_data:
            white = PIL.Image.new("RGBA", picture.size, "white")
            picture = PIL.Image.alpha_composite(white, picture.convert("RGBA"))
        return np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))


def _is_deep_color(picture: PIL.Image.Image) -> bool:
    layout = str(getattr(picture, "tile", ""))
    deep = picture.format in ("PNG", "TIFF") and ";16" in layout
    return deep and picture.mode in ("RGB", "RGBA", "LA")


def _decode_deep_color(file: Path | io.BytesIO) -> PIL.Image.Image:
    """Pillow keeps only the high byte of 16-bit color, where 12-bit data is all but black."""
    import cv2

    data = file.read_bytes() if isinstance(file, Path) else file.getvalue()
    values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        raise OSError("its pixels cannot be decoded")
    alpha = (values[..., 3:] // 257).astype(np.uint8)
    return PIL.Image.fromarray(np.dstack([_to_8_bits(values[..., 2::-1]), alpha]))


def _to_8_bits(values: Array) -> Image:
    """Scale by the bits in use: cameras store 10, 12 or 14 bits in 16-bit files."""
    levels = np.nan_to_num(values.astype(np.float32), posinf=0).clip(min=0)
    peak = float(levels.max())
    depths = (8, 10, 12, 14, 16) if values.dtype.kind != "f" else (1, 8, 10, 12, 14, 16)
    white = next((2**bits - 1 for bits in depths if peak < 2**bits), peak)
    return np.rint(levels * (255 / white)).clip(max=255).astype(np.uint8)
