"""SIGTERM and Ctrl-C as requests, on which the loop stops once nothing can be lost."""

import contextlib
import signal
import threading
import time
from typing import Any

from deontic_jax.training import hosts

_ECHO_SECONDS = 1  # A parent may pass on the Ctrl-C that the terminal has already sent to both.


class StopRequest(contextlib.AbstractContextManager):
    """Within its block, a signal is only noted. A second Ctrl-C ends the run at once."""

    def __init__(self) -> None:
        self.number = 0
        self._since = 0.0
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> "StopRequest":
        if threading.current_thread() is threading.main_thread():  # No other may set handlers.
            self._handlers = {
                n: signal.signal(n, self._note) for n in (signal.SIGINT, signal.SIGTERM)
            }
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)

    def agreed(self) -> BaseException | None:
        """What to raise, if any host got a signal. Every host must call it."""
        number = max(hosts.gather(self.number))
        if number == signal.SIGINT:
            return KeyboardInterrupt()
        return SystemExit(128 + number) if number else None

    def _note(self, number: int, _: object) -> None:
        if not self.number:
            self.number, self._since = number, time.monotonic()
        elif number == signal.SIGINT and time.monotonic() - self._since > _ECHO_SECONDS:
            raise KeyboardInterrupt
