"""Seeded cameras, photos and small datasets for any test."""

from dataclasses import replace

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from studio.cameras.model import Camera, Pose
from studio.cameras.write import write_cameras
from studio.render.reference import render_reference
from studio.scene.model import Scene
from studio.scene.write import write_scene


def random_pose(rng):
    return Pose(Rotation.from_quat(rng.normal(size=4)).as_matrix(), rng.normal(0, 3, 3))


def ring(count, width=32, height=24, suffix="", arc=360):
    """Cameras named v00, v01... that look at the origin from about 3.5 units away, at varied heights."""
    cameras = []
    for index in range(count):
        angle = np.radians(arc) * index / count
        eye = np.array([3.3 * np.cos(angle), 3.3 * np.sin(angle), 1.2 + 0.7 * np.sin(2.4 * index)])
        pose = Pose.looking_at(eye, np.zeros(3), np.array([0.0, 0, 1]))
        name = f"v{index:02}{suffix}"
        cameras.append(Camera(name, pose, 1.1 * width, 1.1 * width, width / 2, height / 2, width, height))
    return cameras


def speckled_ball(count=1500, seed=0):
    """A solid, lumpy ball of flat spots, which has corners to match from every side."""
    rng = np.random.default_rng(seed)
    normals = rng.normal(size=(count, 3))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    lumps = 1 + 0.12 * np.sin(4 * normals[:, :1]) * np.cos(3 * normals[:, 1:2])
    sizes = np.log(2.6 / count**0.5) + rng.normal(0, 0.2, (count, 3)) - (0, 0, 2)
    z_to_normal = np.column_stack([1 + normals[:, 2], -normals[:, 1], normals[:, 0], np.zeros(count)])
    colours = rng.normal(0, 0.9, (count, 1)) + rng.normal(0, 0.4, (count, 3))
    arrays = (normals * lumps, sizes, z_to_normal, np.full(count, 2.0), colours, np.zeros((count, 3, 0)))
    return Scene(*(array.astype(np.float32) for array in arrays))


def save_photo(path, pixels=None, size=(32, 24), **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.new("RGB", size, "grey") if pixels is None else Image.fromarray(pixels)
    image.save(path, **options)
    return path


def write_dataset(folder, scene, cameras, drawn=True):
    """scene.ply, cameras.json and images/, whose photos the reference renderer draws or else are grey."""
    folder.mkdir(parents=True, exist_ok=True)
    write_scene(scene, folder / "scene.ply")
    write_cameras(cameras, folder / "cameras.json")
    return [
        replace(
            camera,
            photo=save_photo(
                folder / "images" / f"{camera.name}.png",
                render_reference(scene, camera) if drawn else None,
                (camera.width, camera.height),
            ),
        )
        for camera in cameras
    ]


def assert_same_pose(found, wanted, tolerance=1e-9):
    found, wanted = (getattr(each, "world_from_camera", each) for each in (found, wanted))
    np.testing.assert_allclose(found.rotation, wanted.rotation, rtol=0, atol=tolerance)
    np.testing.assert_allclose(found.translation, wanted.translation, rtol=0, atol=tolerance)


def assert_same_cameras(found, wanted):
    def facts(camera):
        return {
            key: value for key, value in vars(camera).items() if key not in ("world_from_camera", "photo")
        }

    assert [facts(camera) for camera in found] == [facts(camera) for camera in wanted]
    for one, other in zip(found, wanted, strict=True):
        assert_same_pose(one, other)
