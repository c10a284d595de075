"""Whether a device draws correctly, and the trial that finds its fastest correct way to draw.

Both replace the plan that the device has loaded. A device that fails or is lost raises `DeviceError`.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import median

import numpy as np
from numpy.typing import NDArray

from device.check import PlanError
from device.errors import DeviceError, UserError
from device.interface import Device
from device.limits import Limits
from device.progress import Progress, silent
from studio.cameras.model import Camera
from studio.measure.metrics import psnr
from studio.render import shaders
from studio.render.context import usable_variants
from studio.render.reference import render_reference
from studio.render.renderer import Renderer
from studio.render.selftest_scene import CAMERA, known_scene
from studio.render.settings import Pipeline, Settings, Sort
from studio.scene.model import Scene

_LEAST_DB = {"tiles": 46.0, "quads": 38.0}
_PATCH = 5  # pixels a side; it divides the known frame's size
_MOST_PATCH_ERROR = 12.0  # root mean square, in 8-bit steps: one wrong splat hardly moves the PSNR
_TIMED_FRAMES = 5
_HOPELESS = 2.0  # times the best frame so far
_DEFAULTS = Settings()
_WAYS: tuple[tuple[Pipeline, Sort], ...] = (("tiles", "gpu"), ("quads", "gpu"), ("quads", "cpu"))


@dataclass(frozen=True)
class SelfTest:
    passed: bool
    psnr: float
    reason: str
    """What was wrong; empty when it passed."""


@dataclass(frozen=True)
class Result:
    settings: Settings
    name: str
    passed: bool
    reason: str
    frame_ms: float | None = None


@dataclass(frozen=True)
class Trial:
    best: Settings
    results: tuple[Result, ...]


def name_of(settings: Settings) -> str:
    """Such as "tiles/gpu/half"."""
    return f"{settings.pipeline}/{settings.sort}/{settings.variant or 'default'}"


def candidates(limits: Limits, settings: Settings = _DEFAULTS) -> list[Settings]:
    """Safest first. A pipeline, sort or variant that `settings` moves from its default is kept."""
    found = []
    for pipeline, sort in _WAYS:
        way = replace(
            settings,
            pipeline=pipeline if settings.pipeline == _DEFAULTS.pipeline else settings.pipeline,
            sort=sort if settings.sort == _DEFAULTS.sort else settings.sort,
        )
        # Quads are the same in every variant, and half floats would defeat full precision.
        variants = usable_variants(limits)[: 1 if way.pipeline == "quads" or way.full_precision else None]
        found += [replace(way, variant=settings.variant or variant) for variant in variants]
    return list(dict.fromkeys(found))


def self_test(
    device: Device,
    settings: Settings = _DEFAULTS,
    limits: Limits | None = None,
    spirv: shaders.Spirv = shaders.spirv,
) -> SelfTest:
    """Draws the known frame twice, and holds it to the NumPy renderer's and to itself."""
    settings = replace(settings, scale=1.0, shading="colour", alpha_cutoff=_DEFAULTS.alpha_cutoff)
    expected = _expected(replace(settings, pipeline="tiles", sort="gpu", variant=None))
    renderer = Renderer(device, known_scene(), settings, limits, spirv=spirv)
    pixels, again = (renderer.render(CAMERA).pixels for _ in range(2))
    quality, least = psnr(pixels, expected), _LEAST_DB[settings.pipeline]
    squares = np.square(pixels.astype(np.float32) - expected)
    patches = np.sqrt(squares.reshape(CAMERA.height // _PATCH, _PATCH, -1, 3 * _PATCH).mean(axis=(1, 3)))
    row, column = np.unravel_index(patches.argmax(), patches.shape)
    reason = ""
    if quality < least:
        reason = f"the known frame came out at {quality:.1f} dB, and must reach {least:.0f}"
    elif patches.max() > _MOST_PATCH_ERROR:
        reason = f"the known frame is wrong around the pixel ({column * _PATCH}, {row * _PATCH})"
    elif not np.array_equal(pixels, again):
        reason = "the known frame differed from one run to the next"
    return SelfTest(not reason, quality, reason)


def trial(
    device: Device,
    scene: Scene,
    camera: Camera,
    settings: Settings = _DEFAULTS,
    limits: Limits | None = None,
    skip: Collection[str] = (),
    on_start: Callable[[str], None] | None = None,
    progress: Progress = silent,
    spirv: shaders.Spirv = shaders.spirv,
) -> Trial:
    """Self-tests each candidate whose name is not in `skip`, and times those that pass on `scene`.

    `on_start` is told a candidate's name before each use of it, so that one which kills the device can
    be remembered.
    """
    tried = candidates(device.limits.within(limits) if limits else device.limits, settings)
    results = {name_of(each): Result(each, name_of(each), False, "it failed here before") for each in tried}
    names = [name for name in results if name not in skip]
    announce = on_start or (lambda name: None)
    # Every self-test comes first, so that the scene is packed and uploaded once.
    for done, name in enumerate(names):
        progress("Checking a known frame", done / len(names))
        announce(name)
        test = self_test(device, results[name].settings, limits, spirv)
        results[name] = replace(results[name], passed=test.passed, reason=test.reason)
    names = [name for name in names if results[name].passed]
    renderer, times = None, dict[str, float]()
    for done, name in enumerate(names):
        progress("Timing the pipelines", done / len(names))
        announce(name)
        try:
            if renderer:
                renderer.configure(results[name].settings)
            else:
                renderer = Renderer(device, scene, results[name].settings, limits, progress, spirv)
            times[name] = _frame_ms(renderer, camera, min(times.values(), default=np.inf))
            results[name] = replace(results[name], frame_ms=times[name])
        except UserError as error:
            if isinstance(error, DeviceError) and not isinstance(error, PlanError):
                raise
            results[name] = replace(results[name], passed=False, reason=str(error))
    if not times:
        reasons = "; ".join(f"{each.name}: {each.reason}" for each in results.values())
        raise DeviceError(
            f"{device.name} has no way to draw this correctly ({reasons}). "
            "Update its system or driver, and attach the report of `splatscope doctor` to a bug."
        )
    return Trial(results[min(times, key=times.__getitem__)].settings, tuple(results.values()))


@lru_cache(maxsize=4)
def _expected(settings: Settings) -> NDArray[np.uint8]:
    return render_reference(known_scene(), CAMERA, settings)


def _frame_ms(renderer: Renderer, camera: Camera, best_ms: float) -> float:
    renderer.time(camera, profile=False)  # allocates, grows and records
    times: list[float] = []
    while len(times) < _TIMED_FRAMES and (len(times) < 2 or min(times) < _HOPELESS * best_ms):
        times.append(renderer.time(camera, profile=False).frame_ms)
    return median(times)
