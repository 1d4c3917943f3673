"""Records a JAX profile of a few steps."""

import logging
from pathlib import Path

import jax

log = logging.getLogger(__name__)

_WARM_UP = 3  # Steps, which compile and fill the pipeline.


class Profile:
    """Of `count` steps soon after `first_step`, or as many as the run has after its first."""

    def __init__(self, folder: Path, count: int, first_step: int, num_steps: int):
        start = max(min(first_step + _WARM_UP, num_steps - count), first_step + 1)
        self._steps = range(start, min(start + count, num_steps))
        self._folder, self._is_recording = folder, False

    def after(self, step: int) -> None:
        if self._steps and step == self._steps.start:
            log.info("Profiling steps %d to %d.", step + 1, self._steps.stop)
            jax.profiler.start_trace(self._folder)
            self._is_recording = True
        elif step == self._steps.stop:
            self.close()

    def close(self) -> None:
        if self._is_recording:
            self._is_recording = False
            try:
                jax.profiler.stop_trace()
            except RuntimeError as error:  # Such as a full disk. The run matters more.
                log.warning("The profile could not be written: %s", error)
