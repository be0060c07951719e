"""The numba kernels: compiled once for each machine, quick to load, and never compiled silently."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

NOTICE = "First run: compiling for this processor, which can take half a minute."
_UNCACHED = "No folder can keep the result for the next run. Set NUMBA_CACHE_DIR to one that can."


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function of arrays and numbers that runs without the GIL."""
    compiled = njit(nogil=True, fastmath=True, error_model="numpy")(function)
    # numba tries the install folder, then the user's cache, and raises if both are read-only.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled


def is_compiling() -> bool:
    return _watch.depth > 0


@contextmanager
def when_compiling(tell: Callable[[], None]) -> Iterator[None]:
    """Call `tell` once, from any thread, if a kernel is compiling at some time during the block."""
    _watch.waiting.add(tell)
    try:
        if is_compiling():
            _watch.tell_all()
        yield
    finally:
        _watch.waiting.discard(tell)


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first import its whole compiler and SciPy, which a cached kernel never needs.

        That takes as long as importing numba. These are its internals, so its own way stays open.
        """
        try:
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except (AttributeError, OSError, TypeError):
            return super().load_overload(sig, target_context)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba watches one file, so an update would leave stale copies of the kernels it calls."""
        return super()._index_key(sig, codegen), _digest(Path(self._py_func.__code__.co_filename))


@cache
def _digest(module: Path) -> bytes:
    """Of a module and those in its folder that it imports from, directly or not."""
    modules, others = [module], sorted(module.parent.glob("*.py"))
    digest = hashlib.sha256()
    for each in modules:
        digest.update(source := each.read_bytes())
        modules += [
            o for o in others if f".{o.stem} import".encode() in source and o not in modules
        ]
    return digest.digest()


class _Watch(event.Listener):
    """numba compiles in one thread at a time, and a kernel's callees within its own event."""

    def __init__(self) -> None:
        self.depth = 0
        self.logged = False
        self.waiting: set[Callable[[], None]] = set()

    def on_start(self, started: Any) -> None:
        if dispatcher := _ours(started):
            self.depth += 1
            if not self.logged:
                self.logged = True
                message = NOTICE if dispatcher.stats.cache_path else f"{NOTICE} {_UNCACHED}"
                logging.getLogger("shapewright").warning(message)
            self.tell_all()

    def on_end(self, ended: Any) -> None:
        if _ours(ended):
            self.depth -= 1

    def tell_all(self) -> None:
        with suppress(KeyError):
            while True:
                self.waiting.pop()()


def _ours(compilation: Any) -> Any:
    dispatcher = compilation.data["dispatcher"]
    return dispatcher if str(dispatcher.py_func.__module__).startswith("shapewright.") else None


_watch = _Watch()
event.register("numba:compile", _watch)
