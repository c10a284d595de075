"""A large dataset for the timing scripts: the sample, with any number of 24-megapixel photos."""

import os
from dataclasses import replace
from pathlib import Path

from PIL import Image

from studio.cameras.write import write_cameras
from studio.files import ASSETS
from studio.project.open import open_project


def write_many_photos(folder: Path, count: int) -> tuple[Path, Path, Path]:
    """Each is a link to one file, but is decoded on its own."""
    sample, images = open_project(ASSETS / "sample"), folder / "images"
    first = sample.cameras[0]
    images.mkdir()
    Image.fromarray(sample.photo(first).pixels).resize((5664, 4248)).save(folder / "photo.jpg", quality=92)
    cameras = []
    for number in range(count):
        os.link(folder / "photo.jpg", images / f"{number:05}.jpg")
        pose = replace(
            first.world_from_camera, translation=first.world_from_camera.translation + number * 1e-6
        )
        cameras.append(replace(first, name=f"{number:05}", world_from_camera=pose, photo=None, split=None))
    write_cameras(cameras, folder / "cameras.json")
    return sample.scene_path, folder / "cameras.json", images
