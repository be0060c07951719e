"""Progress and messages, on standard error so that standard output holds only results."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager


def say(message: str) -> None:
    print(message, file=sys.stderr)


def list_problems(title: str, problems: Sequence[object]) -> None:
    if problems:
        say(f"{title} ({len(problems):,}):")
        for problem in problems:
            say(f"  {problem}")


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    if not sys.stderr.isatty():
        yield lambda done, step: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda done, step: bar.update(task, completed=done, description=step)
