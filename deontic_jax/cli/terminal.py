"""Keeps other people's text from steering the terminal, on every way that leads there."""

import argparse
import contextlib
import logging
import re
import sys
import traceback
from collections.abc import Iterator
from types import TracebackType
from typing import NoReturn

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
