"""Feeds damaged files to every scene reader. Each must give a sound scene or a clear error.

python scripts/fuzz_scenes.py --seconds 600
"""

import argparse
import itertools
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.scene_fuzz import fuzz, samples


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    outcomes: Counter[str] = Counter()
    faults: set[tuple[type, int | None]] = set()
    until = time.monotonic() + options.seconds
    with tempfile.TemporaryDirectory() as folder:
        for seed in itertools.takewhile(
            lambda _: time.monotonic() < until, itertools.count(options.first_seed)
        ):
            for kind in samples():
                try:
                    outcomes[fuzz(kind, seed, Path(folder))] += 1
                except Exception as error:
                    outcomes["failed"] += 1
                    place = (type(error), traceback.extract_tb(error.__traceback__)[-1].lineno)
                    if place not in faults:
                        faults.add(place)
                        print(f"fuzz({kind!r}, {seed}, folder):\n{traceback.format_exc(-3)}")
    print(f"{outcomes.total():,} files: {dict(outcomes)}")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
