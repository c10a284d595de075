import gzip
import struct
from dataclasses import replace

import numpy as np
import pytest

from studio.cameras.model import Similarity
from studio.scene.chunks import ROWS
from studio.scene.transform import transformed
from tests import scene_files as build
from tests.scenes import assert_same_splats, random_scene

ERRORS = {"position": 2**-13 + 1e-6, "shape": 0.08, "opacity": 0.002, "colour": 0.014, "sh": 0.004}


def spz_scene(count, degree=3):
    scene = random_scene(count, degree)
    # Version 2 derives w, which is far off when it is near 0.
    scene.wxyz[:, 0] = np.sign(scene.wxyz[:, 0]) * (abs(scene.wxyz[:, 0]) + 1.5)
    return replace(scene, sh_dc=scene.sh_dc.clip(-3, 3))


@pytest.mark.parametrize("version", [2, 3, 4])
@pytest.mark.parametrize(("count", "degree"), [(1, 0), (100, 1), (129, 2), (ROWS + 200, 3)])
def test_versions_and_degrees(read, version, count, degree):
    scene = spz_scene(count, degree)
    found = read(build.spz(scene, version))
    assert_same_splats(found, scene, **ERRORS)
    assert (found.up, found.antialiased) == ((0, -1, 0), False)


@pytest.mark.parametrize("version", [3, 4])
def test_flag_fourth_band_and_unknown_extensions(read, version):
    scene = replace(spz_scene(40), antialiased=True)
    found = read(build.spz(scene, version, extensions=struct.pack("<II3x", 0x12340001, 3), fourth_band=True))
    assert_same_splats(found, scene, **ERRORS)
    assert found.antialiased
    assert "above degree 3" in found.notes[0]


def test_uncompressed_and_in_several_gzip_members(read):
    scene = spz_scene(40)
    plain = build.spz(scene, 2, zipped=False)
    assert_same_splats(read(plain), scene, **ERRORS)
    assert_same_splats(read(gzip.compress(plain[:500]) + gzip.compress(plain[500:])), scene, **ERRORS)


@pytest.mark.parametrize("system", range(1, 17))
def test_declared_coordinate_systems(read, system):
    name = [
        "LDB",
        "RDB",
        "LUB",
        "RUB",
        "LDF",
        "RDF",
        "LUF",
        "RUF",
        "LFD",
        "RFD",
        "LFU",
        "RFU",
        "LBD",
        "RBD",
        "LBU",
        "RBU",
    ][system - 1]
    way = dict(zip("RDFLUB", np.r_[np.eye(3), -np.eye(3)], strict=True))
    scene = spz_scene(30)
    stored = transformed(scene, Similarity(1, np.array([way[letter] for letter in name]), np.zeros(3)))
    found = read(build.spz(stored, 4, extensions=struct.pack("<III", 0xADBE0003, 4, system), flip=False))
    assert_same_splats(found, scene, **ERRORS | {"sh": 0.008})


def test_faults(refused):
    scene = spz_scene(300)
    for version in (1, 5):
        refused(build.spz(scene, version), f"SPZ version {version}")
    for version in (3, 4):
        content = build.spz(scene, version)
        for end in (12, 40, len(content) // 2, len(content) - 3):
            refused(content[:end], "cut short")
    content = bytearray(build.spz(scene))
    content[-6] ^= 1
    refused(content, "does not unpack")
    plain = build.spz(scene, zipped=False)
    refused(gzip.compress(plain[:8] + struct.pack("<I", 301) + plain[12:]), "before the 301 splats")
    refused(gzip.compress(plain[:8] + struct.pack("<I", 299) + plain[12:]), "more than the 299 splats")
    refused(gzip.compress(build.ply(scene)), "gzip archive")
