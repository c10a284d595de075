"""Times the renderer on the benchmark's rows, and checks what the timed plans draw.

    SPLATSCOPE_DATA=DIR python -m scripts.bench_renderer [--numpy] [--peers] [--fox] [--building PLY ...]

Each row is timed with the device's own limits and with the phone's. "worst dB" is the lowest of the row's
views against full precision, and --numpy also holds that view to the NumPy renderer. A stage's floor is
its bytes over --bandwidth. --peers also times an installed gsplat and its HiGS, as `bench --peer` does.
It exits 1 if a picture is below 48 dB.
"""

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from device.limits import ONEPLUS_12R
from device.local.executor import LocalDevice
from studio.cameras.model import Camera
from studio.cameras.read import read_cameras
from studio.measure.bench import bench, mean_by_name
from studio.measure.metrics import psnr
from studio.measure.peers import bench_peers
from studio.render.reference import render_reference
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.render.work import stage_bytes
from studio.scene.read import read_scene

FLOOR_DB = 48


def rows(data: Path, fox: bool, buildings: Sequence[Path]) -> Iterator[tuple[str, Path, Sequence[Camera]]]:
    if fox:
        cameras = sorted(read_cameras(data / "fox/inria/cameras.json"), key=lambda camera: camera.name)
        yield "fox", data / "fox/point_cloud.ply", cameras[::8]
    for path in buildings:
        for shape in ("landscape", "phone"):
            yield f"{path.stem} {shape}", path, read_cameras(data / f"building/bench-{shape}.json")


def reference(path: Path, camera: Camera) -> NDArray[np.uint8]:
    return render_reference(read_scene(path), camera)


def report(label: str, renderer: Renderer, cameras: Sequence[Camera], bandwidth: float) -> None:
    result = bench(renderer, cameras)
    moved = mean_by_name(
        stage_bytes(renderer.context, renderer.block(c), renderer.time(c).counters) for c in cameras
    )
    stages = ", ".join(
        f"{name} {ms:.3f} ({moved[name] / bandwidth / 1e6:.3f})" for name, ms in result.stages.items()
    )
    print(
        f"{label}: {result.frame_ms:.3f} ms, {result.gpu_bytes / 1e6:.0f} MB, profiling "
        f"{result.profiling_cost_percent:+.1f}%; {stages}; "
        + ", ".join(f"{name} {count:,.0f}" for name, count in result.work.items()),
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fox", action="store_true")
    parser.add_argument("--building", type=Path, nargs="*", default=[])
    parser.add_argument("--numpy", action="store_true")
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--bandwidth", type=float, default=3000, help="GB/s; an H100's by default")
    options = parser.parse_args()
    worst_views = []
    with LocalDevice() as device:
        print(device.name)
        for name, path, cameras in rows(Path(os.environ["SPLATSCOPE_DATA"]), options.fox, options.building):
            scene = read_scene(path)
            exact = Renderer(device, scene, Settings(full_precision=True))
            expected = [exact.render(camera).pixels for camera in cameras]
            for label, limits in ((name, None), (f"{name}, phone's limits", ONEPLUS_12R)):
                renderer = Renderer(device, scene, limits=limits)
                report(label, renderer, cameras, options.bandwidth)
                if options.peers and not limits:
                    for peer, figures in bench_peers(renderer, cameras).items():
                        print(f"  {peer}: {figures}", flush=True)
                pictures = [renderer.render(camera).pixels for camera in cameras]
                scores = list(map(psnr, pictures, expected, strict=True))
                worst = int(np.argmin(scores))
                print(f"  worst dB {scores[worst]:.1f}, mean {np.mean(scores):.1f}", flush=True)
                worst_views.append((label, path, cameras[worst], pictures[worst], scores[worst]))
    labels, paths, views, pictures, scores = map(list, zip(*worst_views, strict=True))
    if options.numpy:
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            scores = list(map(psnr, pictures, pool.map(reference, paths, views), strict=True))
        for label, score in zip(labels, scores, strict=True):
            print(f"{label}: {score:.1f} dB against NumPy")
    return int(min(scores) < FLOOR_DB)


if __name__ == "__main__":
    sys.exit(main())
