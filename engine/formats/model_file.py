"""The model file: an `.npz` of plain arrays with a JSON manifest, read without pickle.

The manifest mirrors the model's records, so their class and field names are part of the format.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.files import atomic_write
from shapewright.engine.records import Array

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 2**30
_FORMAT = "shapewright-model"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)
_NONSENSE = (AttributeError, IndexError, KeyError, MemoryError, TypeError, ValueError)


def write_model_file(path: Path, model: object) -> None:
    arrays: dict[str, Any] = {}
    manifest = {"format": _FORMAT, "version": FORMAT_VERSION, "model": _pack(model, "", arrays)}
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    data = io.BytesIO()
    np.savez_compressed(data, **arrays)
    atomic_write(path, data.getvalue())


def read_model_file(path: Path, kinds: Iterable[type] | Mapping[str, type]) -> Any:
    """Rebuild the records in a file. Only the given kinds of record are ever constructed."""
    by_name = kinds if isinstance(kinds, Mapping) else {kind.__name__: kind for kind in kinds}
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            raise ShapewrightError(f"{path} unpacks to over 1 GB, which no model does.")
        with np.load(path, allow_pickle=False) as arrays:
            manifest = _manifest(path, arrays)
            return _unpack(manifest["model"], arrays, by_name)
    except ShapewrightError:
        raise
    except OSError as error:
        raise ShapewrightError(
            f"{path} cannot be opened: {error.strerror or error}. Check the path."
        ) from None
    except (*_DAMAGE, *_NONSENSE) as error:
        raise ShapewrightError(
            f"{path} is not a model file, or is damaged or incomplete. Copy or export it again."
        ) from error


def _manifest(path: Path, arrays: Mapping[str, Array]) -> dict[str, Any]:
    manifest = json.loads(arrays["manifest"].tobytes()) if "manifest" in arrays else {}
    if manifest.get("format") != _FORMAT:
        raise ShapewrightError(
            f"{path} is not a Shapewright model. Choose a file that training or Export wrote."
        )
    if manifest["version"] > FORMAT_VERSION:
        raise ShapewrightError(
            f"{path} has model format {manifest['version']}, from a newer Shapewright; this one "
            f"reads up to {FORMAT_VERSION}. Update Shapewright."
        )
    return manifest


def _pack(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name[1:]] = value
        return {"array": name[1:]}
    if is_dataclass(value):
        packed = {
            f.name: _pack(getattr(value, f.name), f"{name}.{f.name}", arrays) for f in fields(value)
        }
        return {"record": type(value).__name__, "fields": packed}
    if isinstance(value, Mapping):
        return {"mapping": dict(value)}
    if isinstance(value, tuple | list):
        return [_pack(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _unpack(value: Any, arrays: Mapping[str, Array], kinds: Mapping[str, type]) -> Any:
    match value:
        case {"array": name}:
            return arrays[name]
        case {"record": kind, "fields": packed}:
            return kinds[kind](
                **{key: _unpack(item, arrays, kinds) for key, item in packed.items()}
            )
        case {"mapping": mapping}:
            return mapping
        case list():
            return tuple(_unpack(item, arrays, kinds) for item in value)
    return value
