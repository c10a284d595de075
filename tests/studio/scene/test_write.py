import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from plyfile import PlyData

from device.errors import Cancelled, UserError
from studio.scene.chunks import ROWS
from studio.scene.edits import SceneEdits
from studio.scene.model import Scene
from studio.scene.read import read_scene
from studio.scene.write import write_scene
from tests import scene_files as build
from tests.scenes import assert_same_splats, random_scene

SIZES = [(1, 0), (40, 1), (40, 2), (ROWS + 7, 3)]
_GSPLY = """
import sys, gsply, numpy
gsply.use_backend("auto")
for path in sys.argv[1:]:
    found = gsply.read_spz(path)
    rest = numpy.zeros((len(found), 0, 3), "f4") if found.shN is None else found.shN
    numpy.savez(path + ".npz", found.means, found.scales, found.quats, found.opacities, found.sh0, rest)
"""


def read_with_gsply(paths):
    """In an environment of its own, since it would hold NumPy back. Its numbers have y up and z back."""
    uv = [sys.executable, "-m", "uv", "run", "--isolated", "--no-project", "--python", sys.executable]
    subprocess.run([*uv, "--with", "gsply>=0.4.6", "python", "-c", _GSPLY, *paths], check=True)
    for path in paths:
        with np.load(f"{path}.npz") as found:
            means, scales, quats, opacities, sh0, rest = found.values()
        flip, signs = np.float32([1, -1, -1]), build.SPZ_SIGNS[: rest.shape[1]].astype("f4")
        wxyz, rest = quats * np.float32([1, *flip]), rest.transpose(0, 2, 1) * signs
        yield Scene(means * flip, scales, wxyz, opacities, sh0, rest)


@pytest.mark.parametrize(("count", "degree"), SIZES)
def test_plyfile_reads_our_ply_exactly(tmp_path, count, degree):
    scene = random_scene(count, degree)
    write_scene(scene, tmp_path / "Szene ü.PLY")
    vertex = PlyData.read(tmp_path / "Szene ü.PLY")["vertex"].data
    wanted = build.properties(scene)
    assert vertex.dtype.names == ("x", "y", "z", "nx", "ny", "nz", *list(wanted)[3:])
    assert all(np.array_equal(vertex[name], values) for name, values in wanted.items())


@pytest.mark.install
def test_gsply_reads_our_spz_to_within_its_rounding(tmp_path):
    scenes = {}
    for count, degree in SIZES:
        scene, path = random_scene(count, degree), tmp_path / f"{degree}.spz"
        scenes[path] = replace(scene, sh_dc=scene.sh_dc.clip(-3, 3))
        assert write_scene(scenes[path], path) == ()
    for (path, scene), theirs in zip(scenes.items(), read_with_gsply(scenes), strict=True):
        assert_same_splats(theirs, scene, 1e-6, 0.08, 0.002, 0.014, 0.004)
        assert_same_splats(read_scene(path), theirs, 0, 1e-5, 1e-5, 1e-6, 0)


def test_antialiasing_and_up_survive(tmp_path):
    scene = replace(random_scene(5), antialiased=True, up=(0.0, 0.6, 0.8))
    write_scene(scene, tmp_path / "a.ply")
    assert (read_scene(tmp_path / "a.ply").antialiased, read_scene(tmp_path / "a.ply").up) == (True, scene.up)
    assert "cannot record this scene's up" in write_scene(scene, tmp_path / "a.spz")[0]
    assert read_scene(tmp_path / "a.spz").antialiased


def test_spz_fits_its_positions_to_the_scene_and_says_what_it_clipped(tmp_path):
    scene = SceneEdits(move=(5000, 0, 0)).apply(random_scene(20))
    scene.sh_rest[3, 0, 0], scene.log_scales[4, 2], scene.opacity_logits[5] = 2, -np.inf, np.inf
    assert write_scene(scene, tmp_path / "a.spz")[0].startswith("1 of 20 splats")
    np.testing.assert_allclose(read_scene(tmp_path / "a.spz").positions, scene.positions, atol=1e-3)


@pytest.mark.parametrize(
    ("edits", "cause"),
    [(SceneEdits(move=(4e6, 0, 0)), "Crop the far"), (SceneEdits(scale=1e-5), "Scale the")],
)
def test_spz_refuses_a_scene_that_it_would_ruin(tmp_path, edits, cause):
    with pytest.raises(UserError, match=cause):
        write_scene(edits.apply(random_scene(20)), tmp_path / "a.spz")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.sog", "a", "a.compressed.ply", "missing/a.ply"])
def test_bad_names(tmp_path, name):
    with pytest.raises(UserError, match=r"does not write|cannot be written"):
        write_scene(random_scene(2), tmp_path / name)


@pytest.mark.parametrize("name", ["a.ply", "a.spz"])
def test_a_cancelled_write_leaves_the_old_file(tmp_path, name):
    def cancel(step, fraction):
        raise Cancelled

    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(Cancelled):
        write_scene(random_scene(9), tmp_path / name, cancel)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
