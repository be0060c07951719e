"""One function over many images, on every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from shapewright.engine.records import Progress, no_progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_threads(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress = no_progress,
    step: str = "",
) -> list[Result]:
    """The results in order. Decoding, detection and fitting all release Python's lock."""
    pool = ThreadPoolExecutor(os.cpu_count())
    results = []
    try:
        for result in pool.map(work, items):
            results.append(result)
            progress(len(results) / len(items), f"{step} {len(results):,} of {len(items):,}")
    finally:
        pool.shutdown(cancel_futures=True)
    return results
