"""Choosing where batches and experiment grids run: here, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.parallel import LOCAL, Executor


@contextmanager
def open_executor(scheduler: str | None, say: Callable[[str], None]) -> Iterator[Executor]:
    """The cluster at this address, or else this machine. `say` hears when it has no workers."""
    if scheduler is None:
        yield LOCAL
        return
    if find_spec("distributed") is None:
        raise ShapewrightError(
            '--scheduler needs Dask, which is missing. In a clone, run: pip install ".[cluster]"'
        )
    from shapewright.workbench.tasks.executor_dask import connect

    with connect(scheduler, say) as cluster:
        yield cluster
