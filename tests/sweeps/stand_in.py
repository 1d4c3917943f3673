"""Takes the place of a point's process, and does what the file named by FATES says for its seed."""

import json
import os
import signal
import sys
from pathlib import Path

job = json.loads(Path(sys.argv[1]).read_text())
config, workdir = job["config"], Path(job["workdir"])
fates = Path(os.environ["FATES"])
fate = json.loads(fates.read_text()).get(str(config["seed"]))
with fates.with_name("attempts").open("a") as attempts:
    print(config["optimizer.learning_rate"], config["seed"], file=attempts)

if fate == "busy":
    sys.exit(75)
for kind in ("best", "latest"):
    (workdir / "checkpoints" / kind / "1").mkdir(parents=True, exist_ok=True)
(workdir / "run.json").write_text("{}")
if fate == "killed":
    os.kill(os.getpid(), signal.SIGKILL)
if fate == "stopped":
    sys.exit(143)
if fate == "refused":
    Path(sys.argv[2]).write_text("The loss is not finite.")
    sys.exit(1)
if fate in ("SIGINT", "SIGTERM"):  # Has the sweep signalled, and saves once that is passed on.
    number = signal.Signals[fate]
    signal.pthread_sigmask(signal.SIG_BLOCK, [number])
    os.kill(os.getppid(), number)
    signal.sigwait([number])
    (workdir / "saved").touch()
    sys.exit(128 + number)

# Dev is best at a rate of 2, and test at 3.
rate = config["optimizer.learning_rate"]
scores = {"dev": {"accuracy": 80 - abs(rate - 2)}, "test": {"accuracy": 10 * rate + config["seed"]}}
(workdir / "results.json").write_text(json.dumps(scores))
