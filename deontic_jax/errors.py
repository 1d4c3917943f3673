"""The one exception for mistakes that a user can mend, and a way to print nothing else."""

import contextlib
import logging
from collections.abc import Iterator


class InputError(ValueError):
    """A file, model, setting or text that cannot be used.

    The message names the cause and what to do. The command line prints it alone and exits 2.
    """


class WorkdirBusy(InputError):
    """A live run holds the workdir."""


@contextlib.contextmanager
def errors_only() -> Iterator[None]:
    logger = logging.getLogger("deontic_jax")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
