"""Progress on standard error: a bar on a terminal, plain lines in a batch log."""

import contextlib
import datetime
import sys
import time
from collections.abc import Iterator

from rich.console import Console
from rich.progress import Progress, TaskID

LINE_SECONDS = 30


def duration(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))


class Display:
    """Shows progress through `repeats` repeats of `rounds` rounds each. This one is silent.

    `saved` of all those rounds are in checkpoints.
    """

    def __init__(self, repeats: int, rounds: int, saved: int = 0) -> None:
        self.total, self.rounds, self.saved = repeats * rounds, rounds, saved
        self.repeat = 0
        self.before = -rounds  # the rounds of earlier repeats
        self.skipped = 0  # rounds that came from checkpoints, and so took no time
        self.start = 0.0

    @contextlib.contextmanager
    def showing(self) -> Iterator[None]:
        yield

    def say(self, message: str) -> None:
        """Print a line of news."""

    def show(self, done: int, text: str) -> None:
        """Draw the progress."""

    def begin(self, repeat: int, round_: int) -> None:
        self.repeat, self.before = repeat, self.before + self.rounds
        self.skipped += round_
        self.start = self.start or time.monotonic()
        if round_:
            self.say(f"repeat {repeat} resumes at {round_ / self.rounds:.0%}")

    def advance(self, round_: int) -> None:
        done = self.before + round_
        to_do = max(0, self.total - done - max(0, self.saved - self.skipped))
        left = (time.monotonic() - self.start) * to_do / (done - self.skipped)
        self.show(done, f"repeat {self.repeat}, {duration(left)} left")


class News(Display):
    """No progress, but anything that goes wrong."""

    def say(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


class Aside(Display):
    """No progress, and news by way of another display."""

    def __init__(self, main: Display) -> None:
        super().__init__(0, main.rounds)
        self.main = main

    def say(self, message: str) -> None:
        self.main.say(message)


class Lines(News):
    printed = 0.0

    def show(self, done: int, text: str) -> None:
        """At first after a few seconds, and less often as the run goes on."""
        elapsed = time.monotonic() - self.start
        if elapsed - self.printed >= min(3 + elapsed / 2, max(LINE_SECONDS, elapsed / 50)):
            self.printed = elapsed
            self.say(f"{done / self.total:4.0%}  {text}")


class Bar(Display):
    def __init__(self, repeats: int, rounds: int, saved: int = 0) -> None:
        super().__init__(repeats, rounds, saved)
        _, bar, percent, _ = Progress.get_default_columns()
        console = Console(stderr=True)
        self.bar = Progress(bar, percent, "{task.description}", console=console, auto_refresh=False)
        self.task: TaskID = self.bar.add_task("starting", total=self.total)

    @contextlib.contextmanager
    def showing(self) -> Iterator[None]:
        with self.bar:
            yield

    def say(self, message: str) -> None:
        self.bar.console.out(message, highlight=False)

    def show(self, done: int, text: str) -> None:
        self.bar.update(self.task, completed=done, description=text, refresh=True)
