"""Progress on standard error: a bar on a terminal, plain lines in a log."""

import sys
import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, TextColumn
from rich.progress import Progress as Bar

_SECONDS_BETWEEN_LINES = 20
_CONSOLE = Console(stderr=True)  # shared, so that one bar can stand under another


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Progress:
    def __init__(self, label: str, total: int, done: int = 0, unit: str = "decisions") -> None:
        self._label, self._total, self._unit = label, total, unit
        self._done = self._done_at_start = done
        self._bar = Bar(
            TextColumn(label, markup=False),
            BarColumn(),
            TextColumn("{task.description}", markup=False),
            console=_CONSOLE,
            disable=not sys.stderr.isatty(),
            refresh_per_second=2,
        )
        self._task = self._bar.add_task(f"{done:,}/{total:,} {unit}", total=total, completed=done)

    def __enter__(self) -> Self:
        self._started_s = self._last_line_s = time.monotonic()
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def advance(self, amount: int) -> None:
        if not amount:
            return
        was_unfinished = self._done < self._total
        self._done += amount
        now_s = time.monotonic()
        speed = (self._done - self._done_at_start) / (now_s - self._started_s)
        left = timedelta(seconds=round(max(0, self._total - self._done) / speed))
        text = f"{self._done:,}/{self._total:,} {self._unit}, {speed:.1f}/s, {left} left"
        self._bar.update(self._task, completed=self._done, description=text)
        due = now_s - self._last_line_s >= _SECONDS_BETWEEN_LINES
        if self._bar.disable and (due or (was_unfinished and self._done >= self._total)):
            self._last_line_s = now_s
            say(f"{self._label}: {text}")
