"""The file that lets an interrupted batch resume: one line of JSON for each fitted image."""

import base64
import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path
from typing import IO

from shapewright.engine.parallel import in_threads
from shapewright.workbench.tasks.fitting import Found, Journal


@contextmanager
def open_journal(path: Path, model_file: Path, names: Mapping[Path, str]) -> Iterator[Journal]:
    """The results that `path` holds of this model and these very images. New ones are added to it.

    The file stays only if the block raises after something was fitted.
    """
    model = f"{version('shapewright')} {_digest_of(model_file)}"
    done = _still_valid(_read(path, model), names)
    new_folders = list(takewhile(lambda folder: not folder.exists(), path.parents))
    path.parent.mkdir(parents=True, exist_ok=True)
    finished = False
    try:
        with path.open("ab") as file:
            yield Journal(done, partial(_append, file, model))
        finished = True
    finally:
        with suppress(OSError):
            if finished or not path.stat().st_size:
                path.unlink()
                for folder in new_folders:
                    folder.rmdir()


def _append(file: IO[bytes], model: str, name: str, found: Found) -> None:
    points = base64.b64encode(found.points).decode()
    line = json.dumps([model, name, found.digest, found.size, points, found.failure])
    # The line break comes first, so that it ends any line that a crash cut short.
    file.write(f"\n{line}".encode())
    file.flush()


def _read(path: Path, model: str) -> dict[str, Found]:
    kept = {}
    with suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with suppress(TypeError, ValueError):
                fitted_by, name, digest, (width, height), points, failure = json.loads(line)
                if fitted_by == model:
                    kept[name] = Found(digest, (width, height), base64.b64decode(points), failure)
    return kept


def _still_valid(kept: Mapping[str, Found], names: Mapping[Path, str]) -> dict[str, Found]:
    paths = [path for path, name in names.items() if name in kept]
    digests = zip((names[path] for path in paths), in_threads(_digest_of, paths), strict=True)
    return {name: kept[name] for name, digest in digests if digest == kept[name].digest}


def _digest_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
