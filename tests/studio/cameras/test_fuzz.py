"""Damaged camera and project files give cameras or a `UserError`, and nothing else.

SPLATSCOPE_FUZZ_ROUNDS makes it a long run.
"""

import json
import os
import random
from dataclasses import replace

import numpy as np
import pytest

from device.errors import UserError
from studio.cameras.model import Distortion
from studio.cameras.write import write_cameras
from studio.project.file import save_project
from studio.project.open import open_project
from tests.datasets import ring, save_photo

ROUNDS = int(os.environ.get("SPLATSCOPE_FUZZ_ROUNDS", 150))
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1e308,
    10**400,
    float("nan"),
    "",
    "x",
    "/",
    "\0",
    "\ud800",
    "a" * 5000,
    [],
    {},
    [[1]],
    [{}],
]
ODD_BYTES = [b"\0", b"\xff" * 8, b"nan", b"-", b"\n", b" ", b"1e999", b"(", b"9" * 30, b"\x7f\xf0", b"'"]


def slots(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def damaged(content, rng):
    if content[:1] in b"[{" and rng.random() < 0.8:
        document = json.loads(content)
        holder, key = rng.choice(list(slots(document)))
        if rng.random() < 0.15:
            del holder[key]
        else:
            holder[key] = rng.choice(ODD_VALUES)
        return json.dumps(document).encode()
    at = rng.randrange(len(content))
    piece = rng.choice([*ODD_BYTES, rng.randbytes(rng.randrange(1, 5))])
    return rng.choice([content[:at], *(content[:at] + piece + content[at + n :] for n in (0, 1, len(piece)))])


def write_sample(kind, folder):
    """Returns what to open."""
    scene = folder / "scene.ply"
    scene.write_bytes(b"ply\n")
    lens = Distortion("opencv", (0.1, *[0.0] * 7))
    cameras = [replace(camera, distortion=lens, split="test") for camera in ring(2, suffix=".png")]
    save_photo(folder / "images" / "v00.png")
    if kind == "llff":
        np.save(folder / "poses_bounds.npy", [[0, 1, 0, 0, 24, 1, 0, 0, 0, 32, 0, 0, -1, 0, 30, 1, 9.0]])
        return scene, folder / "poses_bounds.npy"
    write_cameras(cameras, folder / "c", "inria" if kind in ("project", "trainer") else kind)
    if kind == "project":
        return save_project(open_project(scene, folder / "c"), folder / "p.splatscope").path, None
    if kind == "trainer":
        (folder / "cfg_args").write_text(
            "Namespace(eval=True, images='images', resolution=2, source_path='/a/b')"
        )
    if kind == "transforms":
        (folder / "dataparser_transforms.json").write_text(
            json.dumps({"transform": np.eye(4).tolist(), "scale": 2})
        )
    return scene, folder / "c"


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "kind", ["inria", "transforms", "colmap", "colmap-text", "llff", "project", "trainer"]
)
def test_damage_gives_cameras_or_a_clear_error(kind, tmp_path):
    opened, cameras = write_sample(kind, tmp_path)
    files = sorted(p for p in tmp_path.rglob("*") if p.is_file() and p.suffix not in (".ply", ".png"))
    rng, refused = random.Random(kind), 0
    for _ in range(ROUNDS):
        path = rng.choice(files)
        content = path.read_bytes()
        path.write_bytes(damaged(content, rng))
        try:
            for camera in open_project(opened, cameras).cameras:
                pose = camera.world_from_camera
                assert np.isfinite([*pose.translation, camera.fx, camera.cx]).all() and camera.width > 0
                np.testing.assert_allclose(pose.rotation @ pose.rotation.T, np.eye(3), atol=1e-6)
        except UserError as error:
            assert str(tmp_path) in str(error)
            refused += 1
        path.write_bytes(content)
    assert 0 < refused < ROUNDS
