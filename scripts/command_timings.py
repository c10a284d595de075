"""Times each command in a new process, and the same work through the API in one, with their peak memory.

python -m scripts.command_timings                     the sample
python -m scripts.command_timings SCENE --cameras C --images DIR
python -m scripts.command_timings --photos 2000       the sample, with that many 24-megapixel photos

The scene's file is cached. The cache of packed scenes starts empty, so the first command that draws fills it.
Memory is the peak of the process's own pages, which leaves out mapped files; only Linux reports it.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

import splatscope
from scripts.bench_loading import own_bytes
from studio.files import ASSETS

OFF_BY = (1.2, 1.6, 0.0)  # degrees of pitch, yaw and roll in the view that is aligned
NUDGED = "nudged.json"


@contextmanager
def timed(action: str, pid: int) -> Iterator[None]:
    done, peaks = threading.Event(), [0]

    def watch() -> None:
        with suppress(OSError):  # the process has ended
            while True:
                peaks.append(own_bytes(pid))
                if done.wait(0.005):
                    break

    def cpu_seconds() -> float:
        return sum(os.times()[:2] if pid == os.getpid() else os.times()[2:4])

    watcher = threading.Thread(target=watch)
    before, started = cpu_seconds(), time.perf_counter()
    watcher.start()
    try:
        yield
    finally:
        seconds = time.perf_counter() - started
        done.set()
        watcher.join()
    cpu = cpu_seconds() - before
    print(f"{action:28}{seconds:9.2f}{cpu:9.2f}{max(peaks) / 1e6:9.0f}", flush=True)


def prepare(source: list[Path | None], views: int, out: Path) -> list[str]:
    """Writes the cameras with one turned away. Returns the names of the views to score, that one first."""
    from studio.cameras.edit import nudged

    project = splatscope.open_project(*source)
    project.load_scene()
    chosen = [camera for camera in project.views() if camera.photo][:views]
    splatscope.write_cameras(project.with_camera(nudged(chosen[0], turn=OFF_BY)).cameras, out / NUDGED)
    return [camera.name for camera in chosen]


def commands(source: list[Path | None], names: list[str], out: Path) -> dict[str, list[object]]:
    project = splatscope.open_project(*source)
    scene, images = project.scene_path, ["--images", project.images_path]
    opened = [scene, "--cameras", project.cameras_path, *images]
    render = ["render", *opened, "--view", names[0], "--size", "1280x720", "-o", out / "view.png"]
    align = ["align", scene, "--cameras", out / NUDGED, *images, "--view", names[0]]
    return {
        "start": ["--help"],
        "info of the scene": ["info", scene],
        "info of the cameras": ["info", project.cameras_path],
        "render, the first time": render,
        "render": render,
        "score": ["eval", *opened, "--views", ",".join(names)],
        "align": [*align, "-o", out / "fixed.json"],
        "convert to .ply": ["convert", scene, out / "command.ply"],
        "convert to .spz": ["convert", scene, out / "command.spz"],
        "convert cameras": ["convert", project.cameras_path, out / "transforms.json"],
    }


def time_commands(source: list[Path | None], names: list[str], out: Path, skip: list[str]) -> None:
    for action, words in commands(source, names, out).items():
        if action.startswith(tuple(skip)):
            continue
        command = [sys.executable, splatscope.__file__, *map(str, words)]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, text=True, **pipes) as child, timed(action, child.pid):
            said = child.communicate()[1]
            if child.returncode:
                sys.exit(f"{' '.join(command)} failed:\n{said}")


def time_api(source: list[Path | None], names: list[str], out: Path, skip: list[str]) -> None:
    """In a process that has imported nothing yet, so each step pays for the imports that it needs."""
    pid = os.getpid()
    with timed("open", pid):
        project = splatscope.open_project(*source)
        scene = project.load_scene()
    with timed("load on the device", pid):
        device = splatscope.open_device("local")
        renderer = splatscope.Renderer(device, scene)
    turned = splatscope.read_cameras(out / NUDGED, project.images_path)
    view = project.camera(names[0]).fitted_to(1280, 720)

    def align() -> None:
        if (result := splatscope.align(renderer, turned, names[:1])).views[0].status != "refined":
            sys.exit(f"The view was not aligned: {result.summary}")

    steps = {
        "render, the first time": lambda: renderer.render(view),
        "render": lambda: renderer.render(view),
        "score": lambda: splatscope.score(renderer, project, project.views(names=names)),
        "align": align,
        "convert to .ply": lambda: splatscope.write_scene(scene, out / "api.ply"),
        "convert to .spz": lambda: splatscope.write_scene(scene, out / "api.spz"),
        "convert cameras": lambda: splatscope.write_cameras(project.cameras, out / "transforms_api.json"),
    }
    with device:
        for action, step in steps.items():
            if not action.startswith(tuple(skip)):
                with timed(action, pid):
                    step()
        print(f"on {device.name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scene", nargs="?", type=Path, default=ASSETS / "sample")
    parser.add_argument("--cameras", type=Path)
    parser.add_argument("--images", type=Path)
    parser.add_argument("--photos", type=int)
    parser.add_argument("--views", type=int, default=2, help="how many test views to score")
    skippable = ["commands", "api", "info", "render", "score", "align", "convert"]
    parser.add_argument("--skip", nargs="+", choices=skippable, default=[])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        # Compiled shaders stay where they are: a user pays for those once, not once a scene.
        os.environ.setdefault("MESA_SHADER_CACHE_DIR", str(platformdirs.user_cache_path()))
        os.environ["XDG_CACHE_HOME"] = str(out / "cache")
        source = [arguments.scene, arguments.cameras, arguments.images]
        if arguments.photos:
            from scripts.many_photos import write_many_photos

            source = list(write_many_photos(out, arguments.photos))
        names = prepare(source, arguments.views, out)
        for part, measure in (("commands", time_commands), ("api", time_api)):
            if part not in arguments.skip:
                print(f"{part:28}{'s':>9}{'CPU, s':>9}{'MB':>9}", flush=True)
                process = multiprocessing.get_context("spawn").Process(
                    target=measure, args=(source, names, out, arguments.skip)
                )
                process.start()
                process.join()
                if process.exitcode:
                    sys.exit(process.exitcode)


if __name__ == "__main__":
    main()
