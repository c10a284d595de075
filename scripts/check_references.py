"""Holds the NumPy renderer, both pipelines and the mirror to every reference image.

    SPLATSCOPE_DATA=DIR python -m scripts.check_references [--building BUILDING.ply] [WAY ...]

It exits 1 if a figure is below its floor.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from time import process_time

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from device.limits import ONEPLUS_12R
from device.local.executor import LocalDevice
from studio.cameras.model import Camera
from studio.cameras.names import find_camera
from studio.cameras.read import read_cameras
from studio.measure.metrics import psnr
from studio.render.reference import render_reference
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.scene.model import Scene
from studio.scene.read import read_scene

_FLOORS = {"numpy": 64, "tiles": 48, "tiles-phone": 48, "quads-gpu": 40, "quads-cpu": 40, "mirror": 35}
_SCREEN, _MIRROR = (1080, 2376), (540, 1188)

Pixels = NDArray[np.uint8]


def references(data: Path, building: Path | None) -> Iterator[tuple[str, Scene, Camera, Pixels]]:
    scenes = [("fox", data / "fox/point_cloud.ply", "inria/cameras.json")]
    for folder, path, cameras in scenes + ([("building", building, "cameras.json")] if building else []):
        scene = read_scene(path)
        for image in sorted((data / folder / "reference").glob("*.png")):
            view, _, kind = image.stem.partition("-")
            listed = read_cameras(data / folder / ("transforms.json" if kind == "offcentre" else cameras))
            picture = PIL.Image.open(image).convert("RGB")
            camera = find_camera(listed, view).scaled_to(*picture.size)
            yield f"{folder} {image.stem}", scene, camera, np.array(picture)


def quality(way: str, device: LocalDevice, scene: Scene, camera: Camera, expected: Pixels, aa: bool) -> float:
    if way == "numpy":
        return psnr(render_reference(scene, camera, Settings(antialiased=aa)), expected)
    if way == "mirror":  # against the phone's whole screen, shrunk without loss
        renderer, camera = Renderer(device, scene, Settings(antialiased=aa)), camera.fitted_to(*_SCREEN)
        shrunk = PIL.Image.fromarray(renderer.render(camera).pixels).resize(_MIRROR, PIL.Image.Resampling.BOX)
        return psnr(renderer.mirror(camera, _MIRROR).pixels, np.array(shrunk))
    settings = Settings(antialiased=aa)
    if way.startswith("quads"):
        settings = replace(settings, pipeline="quads", sort="cpu" if way == "quads-cpu" else "gpu")
    return psnr(
        Renderer(device, scene, settings, None if way == "tiles" else ONEPLUS_12R).render(camera).pixels,
        expected,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ways", nargs="*", default=list(_FLOORS), help=", ".join(_FLOORS))
    parser.add_argument("--building", type=Path, help="the building, expanded to 1.2 million splats")
    options = parser.parse_args()
    if unknown := set(options.ways) - _FLOORS.keys():
        parser.error(f"there is no way named {unknown.pop()}")
    missed = False
    with LocalDevice() as device:
        print(device.name)
        for name, scene, camera, expected in references(
            Path(os.environ["SPLATSCOPE_DATA"]), options.building
        ):
            for way in (way for way in options.ways if way != "mirror" or name.startswith("fox")):
                started = process_time()
                found = quality(way, device, scene, camera, expected, name.endswith("antialiased"))
                missed |= found < _FLOORS[way]
                print(f"{name:22} {way:11} {found:5.1f} dB {process_time() - started:5.1f} s of CPU")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
