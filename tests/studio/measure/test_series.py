import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studio.measure.series import MAX_COLUMNS, Series


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 300), st.integers(1, 40))
def test_buckets_are_the_mean_and_peak_of_their_samples(seed, count, buckets):
    random = np.random.default_rng(seed)
    times, values = np.sort(random.uniform(0, 10, count)), random.uniform(0, 9, count).astype(np.float32)
    values[random.random(count) < 0.2] = np.nan
    series = Series(512)
    for at, value in zip(times, values, strict=True):
        series.append(at, {} if np.isnan(value) else {"x": value})
    edges = np.linspace(random.uniform(-2, 5), random.uniform(6, 12), buckets + 1)
    (found,) = series.buckets(["x"], edges)
    for i in range(buckets):
        mine = values[(times >= edges[i]) & (times < edges[i + 1]) & ~np.isnan(values)]
        expected = (mine.mean(), mine.max()) if len(mine) else (np.nan, np.nan)
        assert (found.mean[i], found.peak[i]) == pytest.approx(expected, nan_ok=True, rel=1e-5)


def test_a_sample_is_held_only_as_long_as_asked():
    series = Series.of(512, np.array([0.5, 6.5]), {"x": np.array([3, 4], np.float32)})
    (found,) = series.buckets(["x"], np.arange(1.0, 9.0), hold_s=2)
    np.testing.assert_array_equal(found.mean, [3, 3, np.nan, np.nan, np.nan, 4, 4])


def test_one_spike_survives_any_zoom_and_the_forgetting_of_old_rows():
    series = Series(1 << 14)
    for row in range(40_000):
        series.append(
            row / 120, {"x": 99.0 if row == 31_234 else 1.0, **({"late": 2} if row > 39_000 else {})}
        )
    assert 7 / 8 * series.capacity <= len(series) <= series.capacity
    assert series.times[-1] == 39_999 / 120
    for width in (1, 30, 400):
        edges = 31_234 / 120 + np.linspace(-0.503, 0.497, 101) * width
        x, late = series.buckets(["x", "late"], edges)
        assert np.nanmax(x.peak) == 99
        assert abs(int(np.nanargmax(x.peak)) - 50) <= 1
        assert np.nanmedian(x.mean) == 1
    assert set(late.mean[~np.isnan(late.mean)]) == {2}


def test_ever_new_names_and_a_clock_that_steps_back_do_no_harm():
    series = Series(512)
    for i in range(300):
        series.append(-i, {f"name {i}": 1})
    assert len(series.names()) == MAX_COLUMNS
    assert not series.times.any()


def test_memory_follows_the_rows_and_not_the_capacity():
    tracemalloc.start()
    series = Series(1 << 19)
    for row in range(1000):
        series.append(row, {"x": row})
    copy = series.excerpt(slice(None))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 200_000
    np.testing.assert_array_equal(copy["x"], np.arange(1000))
