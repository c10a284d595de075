from dataclasses import replace

import numpy as np
import pytest

from studio.scene import statistics
from studio.scene.chunks import ROWS
from tests.scenes import random_scene


@pytest.mark.parametrize("plain", [ROWS, ROWS + 1])
def test_summary(plain):
    scene = random_scene(plain + 100, 2)
    scene.sh_rest[:70], scene.sh_rest[70:100, :, 3:] = 0, 0
    summary = statistics.summarise(scene)
    assert summary.by_degree == (70, 30, plain, 0)
    assert np.array_equal(
        [summary.bounds.low, summary.bounds.high], np.quantile(scene.positions, [0, 1], axis=0)
    )
    assert np.array_equal(summary.median_position, np.median(scene.positions, axis=0))
    assert summary.mean_opacity == pytest.approx(np.mean(1 / (1 + np.exp(-scene.opacity_logits))))
    assert summary.median_scale == pytest.approx(np.median(np.exp(scene.log_scales)))


def test_sizes_and_anisotropies_of_needles_discs_and_points():
    with np.errstate(divide="ignore"):
        scene = replace(
            random_scene(3), log_scales=np.log(np.float32([[0.01, 1, 0.1], [10, 1, 0], [0, 0, 0]]))
        )
    np.testing.assert_allclose(statistics.size_histogram(scene).values, [0, 1, -np.inf], atol=1e-6)
    np.testing.assert_allclose(statistics.anisotropy_histogram(scene).values, [2, 1, 0], atol=1e-6)


@pytest.mark.parametrize("count", [1, ROWS + 5])
def test_every_splat_is_in_a_bin_and_a_range_selects_its_bins(count):
    scene = random_scene(count, 0)
    scene.opacity_logits[0], scene.log_scales[-1] = np.inf, -np.inf
    weights = np.maximum(scene.positions[:, 0], 0)
    for histogram in (
        statistics.opacity_histogram(scene),
        statistics.size_histogram(scene),
        statistics.anisotropy_histogram(scene),
        statistics.contribution_histogram(weights),
    ):
        assert histogram.counts.sum() == count
        for first, last in ((0, 9), (20, 41), (50, statistics.BINS)):
            chosen = histogram.between(histogram.edges[first], histogram.edges[last])
            assert chosen.sum() == histogram.counts[first:last].sum()
