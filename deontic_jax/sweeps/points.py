"""Trains one point in this process."""

import contextlib
import logging
import traceback
from collections.abc import Mapping
from typing import Any

from deontic_jax.api.definitions import call_in_file
from deontic_jax.api.tasks import default_config
from deontic_jax.api.training import train
from deontic_jax.configs.overrides import overridden
from deontic_jax.errors import InputError, WorkdirBusy
from deontic_jax.sweeps.folder import Run
from deontic_jax.sweeps.worker import BUSY, CRASHED, DONE, REFUSED, Outcome
from deontic_jax.training.devices import forget_predictors

log = logging.getLogger(__name__)


def train_point(config: Mapping[str, Any], workdir: str, file: str | None = None) -> Outcome:
    """`file` is run first, to register a task or a corpus."""
    try:
        if file:
            call_in_file(file, "get_sweep")
        train(overridden(default_config(config["task"]), config), workdir)
    except WorkdirBusy as error:
        return Outcome.of(BUSY, str(error))
    except InputError as error:
        return Outcome.of(REFUSED, str(error))
    except Exception as error:
        log.error("%s", traceback.format_exc().rstrip())
        return Outcome.of(CRASHED, f"{type(error).__name__}: {error}")
    finally:
        forget_predictors()
    return Outcome(DONE)


class Here:
    """Takes a `Worker`'s place where none could serve. Signals act as they do on `train`."""

    stopped_by: int | None = None
    serving = staticmethod(contextlib.nullcontext)

    def train(self, run: Run, *, alone: bool) -> Outcome:
        return train_point(run.point.config, str(run.workdir))
