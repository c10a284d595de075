"""Times `splatscope info` on lying headers and compression bombs, start-up included, under a 1 GB cap.

python scripts/bench_refusals.py        (Linux)
"""

import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def main() -> int:
    from tests.scene_fuzz import hostile_files

    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, (content, cause) in hostile_files().items():
            path = Path(folder, name)
            path.write_bytes(content)
            command = [sys.executable, str(ROOT / "splatscope.py"), "info", str(path)]
            start, cpu = time.perf_counter(), _children_cpu()
            ran = subprocess.run(command, preexec_fn=cap_memory, capture_output=True, text=True, check=False)
            seconds = time.perf_counter() - start
            refused = ran.returncode == 2 and re.search(cause, ran.stderr)
            missed += not refused or seconds > 1
            outcome = "refused" if refused else ran.stderr[-300:]
            print(f"{name:<28}{seconds:5.2f} s ({_children_cpu() - cpu:.2f} s of CPU)  {outcome}")
    return int(missed > 0)


def _children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    sys.exit(main())
