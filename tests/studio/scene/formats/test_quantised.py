"""Reduced 3DGS, compressed PLY and .splat."""

from dataclasses import replace

import numpy as np
import pytest

from studio.scene.chunks import ROWS
from studio.scene.pack import pack_scene
from tests import scene_files as build
from tests.scenes import assert_same_splats, random_scene


def with_degrees(scene, counts):
    degrees = np.repeat(np.arange(4), counts)
    kept = np.arange(15) < (degrees * (degrees + 2))[:, None, None]
    return replace(
        scene, sh_rest=(scene.sh_rest * kept)[:, :, : degrees.max() * (degrees.max() + 2)]
    ), degrees


@pytest.mark.parametrize("counts", [(30, 20, 10, 20), (0, 50, 0, 30), (60, 0, 20, 0), (80, 0, 0, 0)])
@pytest.mark.parametrize(("quantised", "half"), [(False, False), (False, True), (True, False), (True, True)])
def test_reduced_in_every_form(read, counts, quantised, half):
    scene = random_scene(80)
    found = read(build.reduced(scene, counts, quantised, half))
    wanted, degrees = with_degrees(scene, counts)
    error = 1 if quantised else 0.1 if half else 1e-4
    assert_same_splats(found, wanted, 5e-4 * half, 0.06 * error, 0.01 * error, 0.02 * error, 0.005 * error)
    assert np.array_equal(found.degrees(), degrees)


def test_reduced_pays_on_the_gpu_only_for_its_bands(read):
    counts = np.array([30_000, 8_000, 4_000, 6_000])
    mixed = read(build.reduced(random_scene(counts.sum()), counts, quantised=True))
    needed = counts @ [0, 9, 24, 45]  # a byte for each coefficient
    assert 0.9 * needed <= pack_scene(mixed).sh_bytes <= 1.1 * needed


def test_reduced_without_its_codebooks(refused):
    content = build.reduced(random_scene(8), [2] * 4, quantised=True)
    refused(content.replace(b"codebook_centers", b"something_else"), "lacks the 256")
    refused(content[:-10], "cut short")


@pytest.mark.parametrize(("count", "degree"), [(1, 3), (256, 0), (257, 1), (700, 2), (ROWS + 300, 3)])
@pytest.mark.parametrize("colour_ranges", [False, True])
def test_compressed_ply(read, count, degree, colour_ranges):
    scene = random_scene(count, degree)
    scene = scene if colour_ranges else replace(scene, sh_dc=scene.sh_dc.clip(-1.7, 1.7))
    assert_same_splats(
        read(build.compressed_ply(scene, colour_ranges)), scene, 1e-3, 0.015, 0.002, 0.02, 0.016
    )


def test_compressed_ply_with_wrong_counts_or_ranges(read, refused):
    content = build.compressed_ply(random_scene(300))
    refused(content.replace(b"chunk 2", b"chunk 1"), "too few chunks")
    refused(content.replace(b"sh 300", b"sh 299"), "sh element")
    start = content.index(b"end_header\n") + 11
    assert read(content[:start] + np.float32("nan").tobytes() + content[start + 4 :]).dropped == 256


@pytest.mark.parametrize("count", [1, ROWS + 5])
def test_splat(read, count):
    scene = random_scene(count, 0)
    scene = replace(scene, sh_dc=scene.sh_dc.clip(-1.7, 1.7))
    assert_same_splats(read(build.splat(scene)), scene, 0, 0.05, 0.002, 0.007)


def test_splat_faults(read, refused):
    scene = random_scene(10, 0)
    scene.positions[1], scene.log_scales[2] = np.nan, -np.inf
    content = build.splat(scene)
    assert read(content).dropped == 1
    assert read(content[:-4] + b"\x80" * 4).dropped == 2
    refused(content[:-7], "cut short")
    refused(b"Not a scene, but 32 bytes a line" * 50, "not a splat scene", "notes.splat")
    refused(np.random.default_rng(0).bytes(3200), "not a splat scene", "noise.splat")
