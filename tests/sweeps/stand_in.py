"""Takes the place of a sweep's worker, and does what the file named by FATES says for a seed."""

import json
import os
import signal
import sys
from multiprocessing.connection import Connection
from pathlib import Path


def train(job, earlier):
    config, workdir = job["config"], Path(job["workdir"])
    fates = Path(os.environ["FATES"])
    fate = json.loads(fates.read_text()).get(str(config["seed"]))
    with fates.with_name("attempts").open("a") as attempts:
        print(config["optimizer.learning_rate"], config["seed"], file=attempts)
    with fates.with_name("processes").open("a") as processes:
        print(os.getpid(), file=processes)

    if fate == "busy":
        return 75, ""
    for kind in ("best", "latest"):
        (workdir / "checkpoints" / kind / "1").mkdir(parents=True, exist_ok=True)
    (workdir / "run.json").write_text("{}")
    if fate in ("float32", "bfloat16"):  # What "auto" means on this machine.
        dtype = config["model.dtype"].replace("auto", fate)
        (workdir / "config.json").write_text(json.dumps({"model": {"dtype": dtype}}))
    if fate == "killed" or (fate == "crowded" and earlier):
        os.kill(os.getpid(), signal.SIGKILL)
    if fate == "stopped":
        sys.exit(143)
    if fate == "refused":
        return 2, "The loss is not finite."
    if fate in ("SIGINT", "SIGTERM"):  # Has the sweep signalled, and saves once that is passed on.
        number = signal.Signals[fate]
        signal.pthread_sigmask(signal.SIG_BLOCK, [number])
        os.kill(os.getppid(), number)
        signal.sigwait([number])
        (workdir / "saved").touch()
        sys.exit(128 + number)

    # Dev is best at a rate of 2, and test at 3.
    rate = config["optimizer.learning_rate"]
    scores = {
        "dev": {"accuracy": 80 - abs(rate - 2)},
        "test": {"accuracy": 10 * rate + config["seed"]},
    }
    (workdir / "results.json").write_text(json.dumps(scores))
    return 0, ""


connection = Connection(int(sys.argv[1]))
for earlier, job in enumerate(iter(connection.recv, None)):
    connection.send(train(job, earlier))
