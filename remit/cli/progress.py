"""A progress bar. It appears only once the input has proved long, so a short one never imports rich."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

DELAY_S = 0.5


class Bar:
    def __init__(self, total: int | None, title: str = "Reading events", *, of_bytes: bool = True) -> None:
        self._total, self._title, self._of_bytes = total, title, of_bytes
        self._due = time.monotonic() + DELAY_S
        self._progress: Progress | None = None

    def show(self, done: int) -> None:
        if self._progress is None:
            if time.monotonic() < self._due:
                return
            from rich import console, progress

            self._progress = progress.Progress(
                *progress.Progress.get_default_columns(),
                progress.DownloadColumn() if self._of_bytes else progress.MofNCompleteColumn(),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                refresh_per_second=4,
            )
            self._progress.add_task(self._title, total=self._total, completed=done)
            self._progress.start()
        self._progress.update(self._progress.task_ids[0], completed=done)

    def close(self) -> None:
        if self._progress is not None:
            self._progress.stop()
