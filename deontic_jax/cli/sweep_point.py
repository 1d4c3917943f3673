"""The process in which `deontic sweep` trains one point; see `sweeps.running.Runner`."""

import json
import os
import signal
import sys
import threading
import traceback
from pathlib import Path

from deontic_jax.cli.allocator import reuse_freed_memory
from deontic_jax.cli.main import log_as_notes
from deontic_jax.cli.output import note
from deontic_jax.errors import InputError, WorkdirBusy
from deontic_jax.sweeps.running import BUSY

_LONGEST_CAUSE = 1000


def main(job_file: str, cause_file: str) -> int:
    reuse_freed_memory()
    job = json.loads(Path(job_file).read_text())
    try:
        from deontic_jax import default_config, train
        from deontic_jax.tasks.config import overridden

        with log_as_notes():
            train(overridden(default_config(job["config"]["task"]), job["config"]), job["workdir"])
        return 0
    except KeyboardInterrupt:
        return 130
    except WorkdirBusy:
        return BUSY
    except InputError as error:
        cause = str(error)
    except Exception as error:
        note(traceback.format_exc())
        cause = f"{type(error).__name__}: {error}"
    Path(cause_file).write_text(" ".join(cause.split())[:_LONGEST_CAUSE], "utf-8", "replace")
    return 1


def _stop_with_the_sweep() -> None:
    """A sweep that is killed outright cannot pass a signal on, but its pipe closes."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_the_sweep, daemon=True).start()
    sys.exit(main(*sys.argv[1:]))
