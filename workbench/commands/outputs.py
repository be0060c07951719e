"""Checking the files that a command will write, before its work starts."""

from collections.abc import Iterable
from pathlib import Path

from shapewright.engine.errors import ShapewrightError


def check_outputs(paths: Iterable[Path | None], overwrite: bool, *suffixes: str) -> None:
    """None stands for a file that was not asked for. With no `suffixes`, any will do."""
    for path in filter(None, paths):
        if path.is_dir():
            raise ShapewrightError(f"{path} is a folder. Name a file.")
        if suffixes and path.suffix.lower() not in suffixes:
            raise ShapewrightError(
                f"{path} is no {' or '.join(suffixes)} file. Give its name such an ending."
            )
        if path.exists() and not overwrite:
            raise ShapewrightError(f"{path} exists. Write somewhere else, or add --overwrite.")
