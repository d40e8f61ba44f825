"""Running a model tells nobody about it."""

import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from underprint.models import load_model
load_model("xception").run("reveal", stego=np.zeros((1, 3, 32, 32)))
"""


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    # Its uploader starts by making a store in the home folder.
    system = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    subprocess.run([sys.executable, "-c", SCRIPT], env=system | {"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.iterdir()) == []
