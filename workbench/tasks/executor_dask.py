"""The executor on a Dask cluster. Workers need Shapewright, but none of the client's files."""

import operator
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

import dask
from distributed import Client, KilledWorker
from distributed.comm import CommClosedError
from threadpoolctl import threadpool_limits

from shapewright.engine.errors import ShapewrightError
from shapewright.engine.parallel import Item, Result
from shapewright.engine.records import Progress, no_progress

CONNECT_SECONDS = 10
_POLL_SECONDS = 2
_TASKS_FOR_EACH_THREAD = 4


@contextmanager
def connect(address: str, say: Callable[[str], None]) -> Iterator["Cluster"]:
    try:
        # Given no address, Dask would start a cluster of its own.
        if not address.strip():
            raise ValueError(address)
        client = Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise ShapewrightError(
            f"No Dask scheduler answers at “{address}”. Start one with `dask scheduler`, and give "
            "the address that it prints, such as tcp://127.0.0.1:8786."
        ) from None
    # Dask would advise scattering large arguments, but scattered data dies with its worker.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        _check_versions(client.run(version, "shapewright", on_error="return"))
        yield Cluster(client, address, say)


@dataclass(frozen=True)
class Cluster:
    client: Client
    address: str
    say: Callable[[str], None]

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        try:
            yield from self._results(work, items)
        except KilledWorker:
            raise ShapewrightError(
                "One task ended several workers in turn, most likely for lack of memory. Start "
                "them with a larger --memory-limit or fewer --nthreads, and run this again."
            ) from None
        except (CancelledError, CommClosedError):
            raise ShapewrightError(
                f"The scheduler at {self.address} stopped answering. Start it, and run this again."
            ) from None

    def grid(
        self, work: Callable[[Item, Progress], Result], cells: Sequence[Item], progress: Progress
    ) -> list[Result]:
        results = []
        for result in self.map(partial(_without_progress, work), cells):
            results.append(result)
            progress(len(results) / len(cells), f"Done {len(results):,} of {len(cells):,} parts")
        return results

    def _results(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The scheduler keeps each task's pickle, so it can redo whatever a lost worker held."""
        name = f"shapewright-{uuid.uuid4().hex}"
        task = pickle.dumps(partial(_run, work))
        shared = self.client.submit(pickle.loads, task, key=f"work-{name}")
        pending: deque[Any] = deque()
        room = 0
        for index, item in enumerate(items):
            if index % max(room, 1) == 0:
                room = _TASKS_FOR_EACH_THREAD * max(self._threads(), 1)
            key = name, index
            pending.append(self.client.submit(operator.call, shared, pickle.dumps(item), key=key))
            while len(pending) > room:
                yield self._result(pending.popleft())
        while pending:
            yield self._result(pending.popleft())

    def _result(self, future: Any) -> Any:
        said = False
        while True:
            with suppress(TimeoutError):
                return future.result(_POLL_SECONDS)
            if not said and not self._threads():
                self.say(f"Waiting for a worker. Start one with: dask worker {self.address}")
                said = True

    def _threads(self) -> int:
        return sum(self.client.nthreads().values())


def _run(work: Callable[[Any], Result], item: bytes) -> Result:
    loaded = pickle.loads(item)
    # The worker's own threads fill its cores, and a threaded BLAS would round differently.
    # Any task may have brought in another BLAS, as SciPy does, so the limit is set each time.
    threadpool_limits(1, "blas")
    return work(loaded)


def _without_progress(work: Callable[[Item, Progress], Result], cell: Item) -> Result:
    return work(cell, no_progress)


def _check_versions(by_worker: Mapping[str, object]) -> None:
    ours = version("shapewright")
    for worker, theirs in by_worker.items():
        if theirs != ours:
            has = f"Shapewright {theirs}" if isinstance(theirs, str) else "no Shapewright"
            raise ShapewrightError(
                f"The worker at {worker} has {has}, and this machine has {ours}. "
                'There, in a clone of this version, run: pip install ".[cluster]"'
            )
