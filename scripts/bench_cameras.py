"""Times cameras, photos and metrics at a usual size and at ten times that. It needs no GPU.

python -m scripts.bench_cameras
"""

import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from studio.cameras.model import Camera, Distortion, Pose
from studio.cameras.photos import load_photo, thumbnail
from studio.cameras.write import write_cameras
from studio.measure.metrics import psnr, ssim
from studio.project.file import save_project
from studio.project.open import open_project


def show(what: str, work: Callable[[], object]) -> None:
    """The better of two runs."""
    times = []
    for _ in range(2):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    print(f"{what:48} {1000 * min(times)[0]:8.1f} ms, {1000 * min(times)[1]:8.1f} ms of CPU", flush=True)


def cameras_of(count: int, width: int = 6000, height: int = 4000) -> list[Camera]:
    rotations = Rotation.random(count, np.random.default_rng(0)).as_matrix()
    return [
        Camera(f"{at:06}.jpg", Pose(turn, turn[0]), width, width, width / 2, height / 2, width, height)
        for at, turn in enumerate(rotations)
    ]


def time_cameras(folder: Path, count: int) -> None:
    cameras, scene = cameras_of(count), folder / "scene.ply"
    (folder / "images").mkdir(parents=True)
    for path in (scene, *(folder / "images" / camera.name for camera in cameras)):
        path.touch()
    for name in ("cameras.json", "transforms.json", "sparse"):
        write_cameras(cameras, folder / name)
        show(f"open {count:,} cameras and photos, {name}", partial(open_project, scene, folder / name))
    show(f"save a project of {count:,} cameras", partial(save_project, open_project(scene), folder))
    show(f"open a project of {count:,} cameras", partial(open_project, folder))


def time_photo(folder: Path, width: int, height: int) -> None:
    noise = np.random.default_rng(0).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    Image.fromarray(noise).resize((width, height)).save(path := folder / "photo.jpg", quality=92)
    camera = replace(cameras_of(1, width, height)[0], photo=path)
    distorted = replace(camera, distortion=Distortion("opencv", (0.05, *[0.0] * 7)))
    a, b = load_photo(camera).pixels, load_photo(distorted)
    size = f"{width * height / 1e6:.1f} megapixels"
    show(f"thumbnail, {size}", lambda: thumbnail(path))
    show(f"load, {size}", lambda: load_photo(camera))
    show(f"load and undistort, {size}", lambda: load_photo(distorted))
    show(f"PSNR, {size}", lambda: psnr(a, b.pixels, b.mask))
    show(f"SSIM, {size}", lambda: ssim(a, b.pixels, b.mask))


def main() -> None:
    print(f"{os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        for count in (2_000, 20_000):
            time_cameras(Path(scratch, str(count)), count)
        for width, height in ((1896, 1264), (6000, 4000)):
            time_photo(Path(scratch), width, height)


if __name__ == "__main__":
    main()
