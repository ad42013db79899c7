"""Moving a script into the Python environment that has the package's libraries.

`ros2` and `colcon` run on the system's Python, which does not see that environment, and it may not be
active. So this file uses only the standard library, and is installed beside the scripts that import it.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).absolute().parent
REFUSED = 2  # the exit code after which a node is not respawned
HAS_LIBRARIES = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, ['numba', 'rosbags'])))"


def enter() -> None:
    """Return once this script runs on the right Python. The process and its parent stay the same."""
    record = HERE / "built_from.json"  # setup.py writes it; without it, this is a checkout's own script
    built = json.loads(record.read_text("utf-8")) if record.exists() else {}
    checkout = Path(built.get("checkout", HERE.parent))
    candidates = [
        *([HERE.parents[1] / "bin/python3"] if built else []),  # `pip install .` put the script here
        checkout / ".venv/bin/python3",
        built.get("python", sys.executable),
        sys.executable,
    ]
    python = next(filter(_has_libraries, map(str, candidates)), None)
    if python is None:
        print(
            f"error: no Python has the package's libraries; run `make setup` in {checkout}", file=sys.stderr
        )
        sys.exit(REFUSED)
    if (checkout / ".gazebo").is_dir():  # a built copy of the package would not find it
        os.environ.setdefault("SAPIENCE_GAZEBO", str(checkout / ".gazebo"))
    if python != sys.executable:
        os.environ.pop("_ROS_WHEELS_BOOTSTRAP_COMPLETE", None)  # so that its own ROS wheels set their paths
        os.execv(python, [python, *sys.argv])


def _has_libraries(python: str) -> bool:
    return os.access(python, os.X_OK) and subprocess.run([python, "-c", HAS_LIBRARIES]).returncode == 0
