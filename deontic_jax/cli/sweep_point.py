"""The process in which `deontic sweep` trains one point; see `sweeps.running.Runner`."""

import json
import os
import signal
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

from deontic_jax.cli.allocator import reuse_freed_memory
from deontic_jax.cli.terminal import log_as_notes, note
from deontic_jax.errors import InputError, WorkdirBusy
from deontic_jax.sweeps.running import BUSY

_LONGEST_CAUSE = 1000


def main(job_file: str, cause_file: str) -> int:
    reuse_freed_memory()
    job = json.loads(Path(job_file).read_text())
    try:
        with log_as_notes():
            _train(job["config"], job["workdir"], job["sweep"])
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


def _train(config: dict[str, Any], workdir: str, sweep_file: str) -> None:
    from deontic_jax.api.definitions import call_in_file
    from deontic_jax.api.tasks import default_config, task_names
    from deontic_jax.api.training import train
    from deontic_jax.configs.overrides import overridden
    from deontic_jax.data.corpora import CORPORA

    corpus = config["data.corpus"]
    if config["task"] not in task_names() or (corpus and corpus not in CORPORA):
        call_in_file(sweep_file, "get_sweep")  # It may register them.
    train(overridden(default_config(config["task"]), config), workdir)


def _stop_with_the_sweep() -> None:
    """A sweep that is killed outright cannot pass a signal on, but its pipe closes."""
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_the_sweep, daemon=True).start()
    sys.exit(main(*sys.argv[1:]))
