"""The one way to try again."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from agent.engine.outputs import Output
from agent.errors import Busy, Locked, Unavailable, is_only_busy
from agent.schema import Schema

Result = TypeVar("Result")

_AFTER_A_PAUSE, _FIRST_WAIT, _FOR_A_LOCK, _LONGEST_WAIT = 0.02, 0.1, 1.0, 5.0  # seconds


def for_a_while(tasks: Iterable[Result], seconds: float, what: str) -> Iterator[Result]:
    """Gives one task, and more while there is time; then raises `Busy`, so that long work is not taken for a hang."""
    deadline = time.monotonic() + seconds
    for done, task in enumerate(tasks):
        if done and time.monotonic() > deadline:
            raise Busy(what)
        yield task


class Stopped(Exception):
    """The order to stop came while an attempt waited to be made again."""


class Retry:
    """Makes an attempt until it works, ever less often. Meanwhile nothing more is taken, so memory stays bounded."""

    def __init__(self, complain: Callable[[Unavailable], None] = lambda _: None) -> None:
        self.is_stopping, self._complain = False, complain
        self._going_on = threading.Lock()  # unlike an `Event`, it may be used by a signal's handler
        self._going_on.acquire()

    def __call__(self, attempt: Callable[[], Result]) -> Result:
        seconds, said = _FIRST_WAIT, None
        while True:
            try:
                return attempt()
            except Unavailable as error:
                if is_only_busy(error):
                    seconds = min(seconds, _FOR_A_LOCK if error.status == Locked.status else _AFTER_A_PAUSE)
                elif str(error) != said:
                    said = str(error)
                    self._complain(error)
            if self.wait(seconds):
                raise Stopped
            seconds = min(2 * seconds, _LONGEST_WAIT)

    def wait(self, seconds: float) -> bool:
        """Waits so long. Gives True, and at once, if the order to stop has come."""
        return self.is_stopping or self._going_on.acquire(timeout=seconds)

    def stop(self) -> None:
        if not self.is_stopping:
            self.is_stopping = True
            self._going_on.release()


def prepare_at_start(output: Output, schema: Schema) -> None:
    """Prepares an output. One that is busy is waited for, but one that cannot be reached is a mistake."""

    def give_up(error: Unavailable) -> None:
        raise error

    Retry(give_up)(lambda: output.prepare(schema))
