"""Adding many files to a person's folder: all of them, or none if one would replace theirs."""

import filecmp
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from shapewright.engine.errors import ShapewrightError
from shapewright.workbench.tasks.wording import counted


@contextmanager
def staged(
    folder: Path, overwrite: bool, is_precious: Callable[[Path], bool] = lambda path: False
) -> Iterator[Path]:
    """An empty folder whose files then move into `folder`. Precious files are never replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder) as aside:
        yield Path(aside)
        moves = {path: folder / path.relative_to(aside) for path in files_in(Path(aside))}
        changed = [
            old for new, old in moves.items() if old.exists() and not filecmp.cmp(new, old, False)
        ]
        if protected := [old for old in changed if not overwrite or is_precious(old)]:
            raise refusal("written", protected, can_overwrite=not any(map(is_precious, protected)))
        for new, old in moves.items():
            old.parent.mkdir(parents=True, exist_ok=True)
            new.replace(old)


def refusal(undone: str, files: Sequence[Path], can_overwrite: bool = True) -> ShapewrightError:
    others = f" and {counted(len(files) - 1, 'other file')}" if files[1:] else ""
    return ShapewrightError(
        f"Nothing was {undone}, because that would replace {files[0]}{others}. "
        f"Write somewhere else{', or add --overwrite' if can_overwrite else ''}."
    )


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
