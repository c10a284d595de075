import numpy as np
import pytest
from PIL import Image
from scipy.signal import fftconvolve

from studio.measure import metrics
from studio.measure.metrics import psnr, ssim


def textbook_ssim(a, b):
    """The map of Wang et al., in doubles, with one whole 2D window and nothing shared with ours."""
    row = np.exp(-(np.arange(-5, 6) ** 2) / (2 * 1.5**2))
    window = (np.outer(row, row) / row.sum() ** 2)[..., None]
    x, y = a / 255, b / 255
    mx, my, xx, yy, xy = (
        fftconvolve(np.pad(image, ((5, 5), (5, 5), (0, 0))), window, "valid", (0, 1))
        for image in (x, y, x * x, y * y, x * y)
    )
    luminance = (2 * mx * my + 0.01**2) / (mx**2 + my**2 + 0.01**2)
    return luminance * (2 * (xy - mx * my) + 0.03**2) / (xx - mx**2 + yy - my**2 + 0.03**2)


def pair(height, width):
    rng = np.random.default_rng(height)
    smooth = Image.fromarray(rng.integers(0, 256, (6, 6, 3), np.uint8)).resize((width, height))
    return np.asarray(smooth), (smooth + rng.normal(0, 9, (height, width, 3))).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("size", [(1, 1), (4, 30), (41, 23), (130, 50)])
def test_ssim_is_the_textbooks_across_tiles(size, monkeypatch):
    monkeypatch.setattr(metrics, "_TILE", (40, 7))
    a, b = pair(*size)
    assert ssim(a, b) == pytest.approx(textbook_ssim(a, b).mean(), abs=1e-4)
    assert ssim(a, a) == pytest.approx(1)


def test_ssim_of_a_real_render(data):
    paths = ("reference/0001.png", "inria/images/0001.jpg")
    a, b = (np.asarray(Image.open(data / "fox" / path).convert("RGB")) for path in paths)
    assert ssim(a, b) == pytest.approx(textbook_ssim(a, b).mean(), abs=1e-4)
    assert psnr(a, b) == pytest.approx(32.82, abs=0.01)


def test_psnr_is_over_all_values():
    a, b = pair(20, 30)
    assert psnr(a, b) == pytest.approx(-10 * np.log10(np.mean((a / 255 - b / 255) ** 2)))
    assert psnr(a, a) == 100


def test_masked_pixels_count_in_neither_mean():
    a, b = pair(60, 40)
    mask = np.zeros((60, 40), bool)
    mask[7:50, 3:31] = True
    for metric in (psnr, ssim):
        assert metric(a, b, mask) == pytest.approx(metric(a[7:50, 3:31], b[7:50, 3:31]), abs=1e-5)


def test_images_of_other_sizes_are_refused():
    with pytest.raises(ValueError, match="expected two"):
        psnr(pair(4, 4)[0], pair(4, 5)[0])
