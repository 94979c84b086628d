"""A progress bar for reading many files."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Yield a `ReadOptions.on_progress` that draws a bar on standard error, if it is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("Reading files", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("", visible=False)
        yield lambda done, total: progress.update(task, completed=done, total=total, visible=True)
