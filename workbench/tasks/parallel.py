"""One function over many images, on every core, with progress."""

from collections.abc import Callable, Sequence

from shapewright.engine.parallel import Item, Result, in_threads
from shapewright.engine.records import Progress, no_progress


def map_in_threads(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress = no_progress,
    step: str = "",
) -> list[Result]:
    results = []
    for result in in_threads(work, items):
        results.append(result)
        progress(len(results) / len(items), f"{step} {len(results):,} of {len(items):,}")
    return results
