"""Streams a moving view from the player, and checks that memory grows on neither side.

    python -m scripts.soak_player --frames 10000 [--device SERIAL]

Without --device it runs in the rig, on this computer's software driver, where quads with the CPU sort are
much the quickest. Growth is counted from the end of the first tenth, by when every buffer has its size.
It exits with 1 past 2 MB on either side.
"""

import argparse
import sys
from contextlib import ExitStack, closing

import psutil

from device.android.adb import Server
from studio.cameras.edit import nudged
from studio.deploy import Deployment
from studio.render.settings import Settings
from tests.rig.phone import Rig
from tests.scenes import front_camera, random_scene

MOST_GROWTH = 2e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=10_000)
    parser.add_argument("--device")
    parser.add_argument("--pipeline", choices=("quads", "tiles"), default="quads")
    options = parser.parse_args()
    settings = Settings(variant="baseline")
    if options.pipeline == "quads":
        settings = Settings(variant="baseline", pipeline="quads", sort="cpu")
    with ExitStack() as stack:
        if options.device:
            adb = Server().phone(options.device)
        else:
            rig = stack.enter_context(closing(Rig()))
            rig.screen(16, 32)
            adb = rig.adb()
        deployment = stack.enter_context(Deployment(adb, app=bool(options.device)))
        camera = front_camera()
        deployment.show(random_scene(50), camera, settings, pinned=("pipeline", "sort"))
        frames = mirrors = 0
        readings = []
        for tenth in range(1, 11):
            while frames < options.frames * tenth // 10:
                deployment.look(nudged(camera, turn=(0, frames % 40 - 20, 0)))
                update = deployment.poll()
                frames, mirrors = frames + len(update.frames), mirrors + (update.mirror is not None)
            memory = deployment.phone.memory()
            readings.append((psutil.Process().memory_info().rss, memory.process_bytes or 0, memory.gpu_bytes))
            print(f"{frames:6} frames, {mirrors:5} mirrored: desktop, player, Vulkan {readings[-1]} bytes")
        growth = [last - first for first, last in zip(readings[0], readings[-1], strict=True)]
        print(f"Growth on {deployment.phone.name}: desktop, player, Vulkan {growth} bytes")
    return int(max(growth) > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
