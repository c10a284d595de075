import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from device.errors import UserError
from studio.cameras.model import Distortion
from studio.cameras.photos import load_photo, thumbnail, trained_size
from tests.datasets import ring, save_photo


def camera_of(path, **changes):
    return replace(ring(1, 64, 48)[0], photo=path, **changes)


def test_the_camera_is_scaled_to_the_photo_and_exif_is_ignored(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = load_photo(camera_of(save_photo(tmp_path / "é.jpg", size=(33, 24), exif=exif)))
    assert (photo.pixels.shape, photo.mask) == ((24, 33, 3), None)
    assert (photo.camera.cx, photo.camera.cy) == (16.5, 12)
    assert (photo.camera.fx, photo.camera.fy) == pytest.approx((1.1 * 33, 1.1 * 32))


@pytest.mark.parametrize(
    ("pixel", "background", "wanted"),
    [
        (np.array([200, 0, 100, 51], np.uint8), "black", [40, 0, 20]),
        (np.array([200, 0, 100, 51], np.uint8), "white", [244, 204, 224]),
        (np.array(77, np.uint8), "black", [77] * 3),
        (np.array(77 * 257, np.uint16), "black", [77] * 3),
    ],
)
def test_alpha_grey_and_16_bits(pixel, background, wanted, tmp_path):
    path = save_photo(tmp_path / "a.png", np.broadcast_to(pixel, (6, 8, *pixel.shape)).copy())
    assert load_photo(camera_of(path), background).pixels[0, 0].tolist() == wanted


@pytest.mark.parametrize("model", ["opencv", "fisheye"])
def test_undistortion_follows_the_lens_formula(model, tmp_path):
    """The photo is a ramp, so each pixel says where it was sampled."""
    x, y = np.meshgrid(np.arange(64), np.arange(48))
    path = save_photo(tmp_path / "a.png", np.stack([4 * x, 4 * y, 0 * x + 9], axis=-1).astype(np.uint8))
    terms = (0.5, 0.1, 0.02, -0.03, 0, 0, 0, 0) if model == "opencv" else (0.9, 0.1, 0, 0)
    camera = camera_of(path, cx=30.0, fy=60.0, distortion=Distortion(model, terms))
    u, v = (x + 0.5 - camera.cx) / camera.fx, (y + 0.5 - camera.cy) / camera.fy
    r2 = u * u + v * v
    if model == "opencv":
        radial = 1 + 0.5 * r2 + 0.1 * r2**2
        u, v = (
            u * radial + 2 * 0.02 * u * v - 0.03 * (r2 + 2 * u * u),
            v * radial - 2 * 0.03 * u * v + 0.02 * (r2 + 2 * v * v),
        )
    else:
        angle = np.arctan(r2**0.5)
        u, v = np.array([u, v]) * angle * (1 + 0.9 * angle**2 + 0.1 * angle**4) / r2**0.5
    source = np.stack([u * camera.fx + camera.cx - 0.5, v * camera.fy + camera.cy - 0.5], axis=-1)
    photo = load_photo(camera)
    np.testing.assert_array_equal(photo.mask, ((source >= 0) & (source <= (63, 47))).all(axis=-1))
    np.testing.assert_allclose(photo.pixels[photo.mask][:, :2], 4 * source[photo.mask], atol=0.6)
    assert not photo.mask.all() and not photo.pixels[~photo.mask].any()


def test_the_trainers_resize():
    sizes = {None: (5187, 3361), 1: (5187, 3361), 4: (1297, 840), -1: (1600, 1036), 1000: (1000, 647)}
    assert {resolution: trained_size((5187, 3361), resolution) for resolution in sizes} == sizes
    assert trained_size((1297, 840), -1) == (1297, 840)


def test_a_quick_small_copy_stays_on_the_same_grid(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (15, 20, 3), np.uint8)
    full = Image.fromarray(noise).resize((803, 601), Image.Resampling.BICUBIC)
    path = save_photo(tmp_path / "a.jpg", np.asarray(full), quality=98, subsampling=0)
    small = load_photo(camera_of(path), max_side=100).pixels
    assert np.abs(small - np.asarray(full.resize((100, 75)), float)).mean() < 2.5
    assert thumbnail(path, 40).shape == (30, 40, 3)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_photos_that_cannot_be_used_say_why(tmp_path):
    path = save_photo(tmp_path / "a.png", np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8))
    whole = path.read_bytes()
    with pytest.raises(UserError, match="image_undistorter"):
        load_photo(camera_of(path, distortion=Distortion("fov", (0.9,))))
    with pytest.raises(UserError, match="on its side"):
        load_photo(camera_of(path, width=48, height=64))
    for side in (13_000, 60_000):
        header = b"IHDR" + struct.pack(">II", side, side) + whole[24:29]
        path.write_bytes(whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:])
        with pytest.raises(UserError, match="more than 160 megapixels"):
            load_photo(camera_of(path))
    for content in (whole[:900], b"text"):
        path.write_bytes(content)
        with pytest.raises(UserError, match=r"a\.png cannot be read"):
            load_photo(camera_of(path))
