"""Draws what the benchmark does not: huge scenes and screens, odd cameras, and screen-filling splats.

    SPLATSCOPE_DATA=DIR python -m scripts.stress_renderer [--limits oneplus-12r] [--validate] BUILDING.ply ...

Each picture is compared with the same view at full precision, or with --numpy with the NumPy renderer.
It exits 1 if one is below 48 dB, or if the validation layers say anything.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from device.limits import PROFILES
from device.local.executor import LocalDevice
from studio.cameras.model import Camera, Pose
from studio.cameras.read import read_cameras
from studio.measure.bench import frame_times
from studio.measure.metrics import psnr
from studio.render.reference import render_reference
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.scene.model import Scene
from studio.scene.read import read_scene

FLOOR_DB = 48


def odd_views(scene: Scene, camera: Camera) -> dict[str, Camera]:
    middle = np.median(scene.positions[::1000], axis=0).astype(np.float64)
    pose = camera.world_from_camera

    def from_distance(times: float) -> Camera:
        return replace(camera, world_from_camera=Pose(pose.rotation, middle - times * pose.rotation[:, 2]))

    return {
        "as photographed": camera,
        "4K": camera.fitted_to(3840, 2160),
        "inside": replace(from_distance(0), near=0.01),
        **{f"{distance} units away": from_distance(distance) for distance in (20, 200, 5000)},
    }


def fog(count: int, camera: Camera) -> Scene:
    """Splats that each fill the screen, so faint that a pixel needs hundreds of them."""
    rng = np.random.default_rng(0)
    scene = Scene.blank(count, 0)
    scene.positions[:] = camera.world_from_camera.apply(rng.uniform((-1, -1, 2), (1, 1, 4), (count, 3)))
    scene.log_scales[:] = rng.uniform(0.5, 1.5, (count, 3))
    scene.wxyz[:], scene.sh_dc[:] = rng.normal(size=(count, 4)), rng.normal(size=(count, 3))
    scene.opacity_logits[:] = -4
    return scene


def cases(paths: list[Path], camera: Camera) -> Iterator[tuple[str, Scene, dict[str, Camera]]]:
    for path in paths:
        scene = read_scene(path)
        yield f"{len(scene):,} splats", scene, odd_views(scene, camera)
    for count in (2_000, 20_000):
        views = {"as photographed": camera, "4K": camera.fitted_to(3840, 2160)}
        yield f"{count:,} screen-filling splats", fog(count, camera), views


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scenes", type=Path, nargs="*")
    parser.add_argument("--limits", choices=PROFILES)
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--numpy", action="store_true")
    options = parser.parse_args()
    camera = read_cameras(Path(os.environ["SPLATSCOPE_DATA"]) / "building/bench-landscape.json")[1]
    limits, lowest = PROFILES.get(options.limits), np.inf
    with LocalDevice(validate=options.validate) as device:
        print(device.name)
        for name, scene, views in cases(options.scenes, camera):
            if options.numpy:
                expected = [render_reference(scene, view) for view in views.values()]
            else:
                exact = Renderer(device, scene, Settings(full_precision=True))
                expected = [exact.render(view).pixels for view in views.values()]
            renderer = Renderer(device, scene, limits=limits)
            for (label, view), picture in zip(views.items(), expected, strict=True):
                frame = renderer.render(view)
                ms = np.median(frame_times(renderer, [view], frames=3, warm_ups=1))
                score = psnr(frame.pixels, picture)
                lowest = min(lowest, score)
                counts = "{visible:,} visible, {pairs:,} pairs".format_map(frame.timing.counters)
                print(f"{name}, {label}: {ms:.2f} ms, {score:.1f} dB, {counts}", flush=True)
        print(*device.validation_messages, sep="\n", end="")
        return int(lowest < FLOOR_DB or bool(device.validation_messages))


if __name__ == "__main__":
    sys.exit(main())
