"""The standard streams: other people's text cannot steer them, and their failures are explained."""

import argparse
import contextlib
import logging
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from types import TracebackType
from typing import Any, NoReturn, TextIO

from deontic_jax.errors import InputError

# Controls but the line feed, line separators, overrides of text direction, and half characters.
UNPRINTABLE = re.compile(r"[\x00-\t\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spells out the characters that would steer a terminal."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def note(text: str) -> None:
    """Tells the user something on standard error, apart from the results."""
    print(printable(text), file=sys.stderr, flush=True)


def note_crash(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """A `sys.excepthook`. Python's own prints an error's message as it is."""
    note("".join(traceback.format_exception(kind, error, trace)).rstrip())


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))  # It may quote a file name that a glob supplied.


class _Record(logging.LogRecord):
    def getMessage(self) -> str:
        return printable(super().getMessage())


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextlib.contextmanager
def log_as_notes() -> Iterator[None]:
    """Shows our log once, though libraries that we import add handlers to the root logger."""
    logger, factory = logging.getLogger("deontic_jax"), logging.getLogRecordFactory()
    before = logger.handlers, logger.propagate, logger.level
    logger.handlers, logger.propagate = [_Notes()], False
    logger.setLevel(logging.INFO)
    logging.setLogRecordFactory(_Record)  # The libraries' logs quote from a model's files.
    try:
        yield
    finally:
        logging.setLogRecordFactory(factory)
        logger.handlers, logger.propagate, level = before
        logger.setLevel(level)


@contextlib.contextmanager
def checked_stdout() -> Iterator[None]:
    """Whatever prints, a full disk is an InputError and a reader that has left is no error."""
    stream = _Stdout(sys.stdout)
    with contextlib.redirect_stdout(stream):
        try:
            yield
        except BrokenPipeError:
            if not stream.has_failed:  # It was another pipe.
                raise
        finally:
            with contextlib.suppress(BrokenPipeError):
                stream.flush()


class _Stdout:
    def __init__(self, stream: TextIO):
        self._stream, self.has_failed = stream, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        return self._checked(self._stream.write, text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def flush(self) -> None:
        if self._stream is not None:  # As it is for a process that was started without one.
            self._checked(self._stream.flush)

    def _checked(self, act: Callable[..., Any], *arguments: str) -> Any:
        try:
            return act(*arguments)
        except OSError as error:
            self.has_failed = True
            with contextlib.suppress(OSError):  # Python flushes again at exit, so redirect that.
                os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
            if isinstance(error, BrokenPipeError):
                raise
            raise InputError(
                f"Standard output cannot be written ({error.strerror}), so it is incomplete. "
                "Make room, or send it elsewhere."
            ) from None
