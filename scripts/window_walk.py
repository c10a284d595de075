"""Walks at random through the window's actions, and fails on an exception, a hang or growth in memory.

python -m scripts.window_walk --minutes 20

The phone is the test rig's. Ten times on the way, the window is brought to one state and weighed.
A scene that is still in memory then, though its project was closed, also fails the walk.
"""

import argparse
import faulthandler
import importlib
import os
import pkgutil
import statistics
import sys
import tempfile
import time
import traceback
from pathlib import Path

import studio
from studio.ui.workspace import Workspace
from tests.rig.phone import Rig
from tests.ui.driver import Driver, own_user_folders
from tests.ui.fixtures import write_small_project
from tests.ui.walk import Walk

RESTS = 10
HANG_S = 150
MOST_GROWTH = 0.02
"""From the second to fourth rests to the last three."""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    faults = []
    sys.excepthook = lambda *fault: (faults.append(fault[0]), traceback.print_exception(*fault))
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as name:
        folder, rig = Path(name), Rig()
        own_user_folders(folder)
        os.environ["ADB_SERVER_SOCKET"] = rig.address
        (folder / "scratch").mkdir()
        project = write_small_project(folder / "small")
        window = Driver(Workspace())
        for module in pkgutil.walk_packages(studio.__path__, "studio."):
            importlib.import_module(module.name)  # A library that a rare action loads would pass for growth.
        try:
            window.open(project)
            walk, weights = Walk(window, rig, project, folder / "scratch", arguments.seed), []
            for _ in range(RESTS):
                until = time.monotonic() + arguments.minutes * 60 / RESTS
                while time.monotonic() < until:
                    faulthandler.dump_traceback_later(HANG_S, exit=True)
                    walk.step()
                weights.append(walk.rest())
                own, untrimmed, objects, closed = weights[-1]
                memory = f"{own / 1e6:7.1f} MB ({untrimmed / 1e6:.0f} before malloc_trim)"
                print(
                    f"{walk.taken.total():6} actions {memory} {objects:8} objects, {closed} closed scenes",
                    flush=True,
                )
        finally:
            window.close()
            rig.close()
            faulthandler.cancel_dump_traceback_later()
    resident = [each.own for each in weights]
    growth = statistics.median(resident[7:]) / statistics.median(resident[1:4]) - 1
    print(f"{dict(walk.taken)}; {walk.mirrored} mirror frames")
    print(f"{len(faults)} exceptions; memory grew by {growth:.1%}")
    kept = any(each.closed_scenes for each in weights)
    return int(bool(faults) or kept or growth > MOST_GROWTH or not walk.mirrored)


if __name__ == "__main__":
    sys.exit(main())
