"""Spreading work over the cores. The kernels, OpenCV and the decoders all release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.images import decode_image
from shapewright.engine.records import Image, Progress, part_of

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Results in order. Few items are in flight, so memory stays flat and cancelling is quick."""
    with ThreadPoolExecutor(CORES) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * CORES:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


class Executor(Protocol):
    """Where batches and experiment grids run. Results come in order.

    On other machines, `work` must pickle, as a `partial` of a module's function does, and travels
    once to each. It may run twice for an item, and reads photos only through `ImageFile`.
    """

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Many small tasks, each on one core."""

    def grid(
        self, work: Callable[[Item, Progress], Result], cells: Sequence[Item], progress: Progress
    ) -> list[Result]:
        """A few long tasks, each of which uses several cores and reports its own progress."""


class ThisMachine:
    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return in_threads(work, items)

    def grid(
        self, work: Callable[[Item, Progress], Result], cells: Sequence[Item], progress: Progress
    ) -> list[Result]:
        return [
            work(cell, part_of(progress, index / len(cells), (index + 1) / len(cells)))
            for index, cell in enumerate(cells)
        ]


LOCAL: Executor = ThisMachine()


@dataclass(frozen=True)
class ImageFile:
    """A photo in an executor's task. Pickled, it takes its bytes along to a machine without it."""

    path: Path | str
    carried: bytes | OSError | None = None

    def data(self) -> bytes:
        content = self._content()
        if isinstance(content, OSError):
            cause = content.strerror
            raise ShapewrightError(f"{self.path} cannot be opened: {cause}. Check the path.")
        return content

    def read(self) -> Image:
        return decode_image(self.data(), str(self.path))

    def __reduce__(self) -> tuple[Any, ...]:
        return ImageFile, (str(self.path), self._content())

    def _content(self) -> bytes | OSError:
        try:
            return Path(self.path).read_bytes() if self.carried is None else self.carried
        except OSError as error:
            return error
