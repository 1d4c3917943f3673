import json
import os
import subprocess
import sys
from pathlib import Path


def test_four_devices_give_the_gradient_of_one_also_on_a_ragged_batch(configured):
    script = Path(__file__).with_name("four_devices.py")
    flags = {"JAX_NUM_CPU_DEVICES": "4", "JAX_PLATFORMS": "cpu"}
    done = subprocess.run(
        [sys.executable, script, configured("entailment").to_json()],
        env=os.environ | flags,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    errors = json.loads(done.stdout)
    assert errors.pop("devices") == 4
    assert set(errors) == {"12", "7", "2", "11", "predictions"}
    assert max(errors.values()) < 1e-5, errors
