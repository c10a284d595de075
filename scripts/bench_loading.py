"""Times a scene from its cached file to its first frame, in a new process each time.

    python -m scripts.bench_loading SCENE CAMERAS

The first opening has an empty cache of packed scenes. Memory is the peak of the process's own pages,
which leaves out mapped files; only Linux reports it.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter, sleep


def open_once(scene_path: str, cameras_path: str) -> None:
    marks = {"": perf_counter()}
    from device.local.executor import LocalDevice
    from studio.cameras.read import read_cameras
    from studio.render.renderer import Renderer
    from studio.scene.read import read_scene

    marks["imports"] = perf_counter()
    with LocalDevice() as device:
        marks["Vulkan"] = perf_counter()
        scene, camera = read_scene(Path(scene_path)), read_cameras(Path(cameras_path))[0]
        marks["read"] = perf_counter()
        renderer = Renderer(device, scene)
        marks["pack, upload and compile"] = perf_counter()
        renderer.time(camera)
        marks["frame"] = perf_counter()
    times = list(marks.values())
    steps = ", ".join(
        f"{name} {marks[name] - before:.2f}" for name, before in zip(list(marks)[1:], times, strict=False)
    )
    print(
        f"{times[-1] - times[2]:.2f} s from the file, {times[-1] - times[0]:.2f} s in all ({steps})", end=""
    )


def own_bytes(pid: int) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) << 10 for line in lines if line.startswith("RssAnon"))


def main() -> int:
    if sys.argv[1] == "--once":
        open_once(*sys.argv[2:])
        return 0
    with tempfile.TemporaryDirectory() as cache:
        for label in ("first opening", "second", "third"):
            print(f"{label}: ", end="", flush=True)
            command = [sys.executable, "-m", "scripts.bench_loading", "--once", *sys.argv[1:]]
            with subprocess.Popen(command, env={**os.environ, "XDG_CACHE_HOME": cache}) as child:
                peak = 0
                while child.poll() is None:
                    peak = max(peak, own_bytes(child.pid))
                    sleep(0.005)
            print(f", {peak / 1e6:.0f} MB", flush=True)
            if child.returncode:
                return child.returncode
    return 0


if __name__ == "__main__":
    sys.exit(main())
