"""Makes the sample project: `python -m scripts.sample`, with the `sample` extra installed.

The photos are ray traced from triangles. The splats are trained on the training photos and on further
ray-traced views that are not kept, so that they look right from anywhere above the table. The three test
photos are never trained on.
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from PIL import Image
from plyfile import PlyData, PlyElement
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from scripts.sample.seed import seed
from scripts.sample.still_life import still_life
from scripts.sample.trace import Tracer
from studio.cameras.model import Camera, Pose
from studio.cameras.write import write_cameras
from studio.files import ASSETS
from studio.scene.model import Scene

_VIEWS, _FURTHER_VIEWS = 24, 60


def _camera(name: str, azimuth: float, elevation: float, distance: float, height: float) -> Camera:
    target = np.array([0, 0, height])
    eye = target + Rotation.from_euler("yz", [-elevation, azimuth], degrees=True).apply([distance, 0, 0])
    return Camera(name, Pose.looking_at(eye, target, np.array([0, 0, 1.0])), 760, 760, 320, 240, 640, 480)


def _walk_around() -> list[Camera]:
    rise = np.sin(np.arange(_VIEWS) * 2 * np.pi / 6.4)
    return [
        _camera(f"view_{i:02}", -84 + 360 * i / _VIEWS, 27 + 13 * rise[i], 2.6 + 0.06 * rise[i], 0.3)
        for i in range(_VIEWS)
    ]


def _further(rng: np.random.Generator) -> list[Camera]:
    elevations = np.degrees(np.arcsin(np.linspace(-0.05, 0.98, _FURTHER_VIEWS)))
    return [
        _camera("", 137.5 * i, elevation, rng.uniform(1.7, 2.9), rng.uniform(0.05, 0.45))
        for i, elevation in enumerate(elevations)
    ]


def _write_misaligned(cameras: list[Camera], folder: Path, rng: np.random.Generator) -> None:
    """Cameras gone wrong in two common ways, to try Auto-align on."""
    flips = [Pose(np.diag([1.0, -1, -1]), np.zeros(3))] * len(cameras)
    nudges = [
        Pose(Rotation.from_rotvec(rng.normal(0, 0.03, 3)).as_matrix(), rng.normal(0, 0.05, 3)) for _ in flips
    ]
    for name, errors in (("flipped-axes", flips), ("nudged", nudges)):
        wrong = [
            replace(c, world_from_camera=c.world_from_camera @ e)
            for c, e in zip(cameras, errors, strict=True)
        ]
        write_cameras(wrong, folder / f"{name}.json", "inria")


def _write_reduced_ply(scene: Scene, path: Path) -> None:
    """Reduced 3DGS with half floats: a fifth of a standard .ply's size, since most splats are matte."""
    elements = []
    for degree in range(4):
        some = scene.take(scene.degrees() == degree)
        count = (degree + 1) ** 2 - 1
        groups = {
            "f_dc": some.sh_dc,
            "f_rest": some.sh_rest[:, :, :count].reshape(len(some), 3 * count),
            "scale": some.log_scales,
            "rot": some.wxyz,
        }
        names = [
            "x",
            "y",
            "z",
            "opacity",
            *(f"{k}_{i}" for k, v in groups.items() for i in range(v.shape[1])),
        ]
        halves = np.column_stack([some.positions, some.opacity_logits, *groups.values()]).astype(
            "<f2", order="C"
        )
        elements.append(
            PlyElement.describe(halves.view([(n, "<i2") for n in names])[:, 0], f"vertex_{degree}")
        )
    PlyData(elements).write(path)


@click.command(help=__doc__)
@click.option("--folder", type=click.Path(path_type=Path), default=ASSETS / "sample")
@click.option("--passes", default=8, show_default=True, help="How often each view is trained on.")
def main(folder: Path, passes: int) -> None:
    rng = np.random.default_rng(7)
    tracer = Tracer(still_life(rng), rng)
    cameras = _walk_around()
    views = [
        (c, tracer.photo(c, 2 if c.name == "" else 3)) for c in tqdm([*cameras, *_further(rng)], "Tracing")
    ]

    for name in ("images", "misaligned"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for camera, photo in views[:_VIEWS]:
        Image.fromarray(photo).save(
            folder / f"images/{camera.name}.jpg", quality=92, subsampling=0, optimize=True
        )
    write_cameras(cameras, folder / "cameras.json", "inria")
    _write_misaligned(cameras, folder / "misaligned", rng)

    training = [view for index, view in enumerate(views) if index >= _VIEWS or index % 8]
    splats = seed(tracer, rng)
    for done in (bar := tqdm(np.linspace(0, 1, passes), "Training")):
        errors = [
            splats.step(camera, photo.astype(np.float32) / 255, float(0.06 ** (done**2)))
            for camera, photo in (training[i] for i in rng.permutation(len(training)))
        ]
        bar.set_postfix(dB=-10 * np.log10(errors).mean())
    _write_reduced_ply(splats.scene(), folder / "scene.ply")


if __name__ == "__main__":
    main()
