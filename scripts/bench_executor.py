"""What the local executor itself costs, with shaders that do next to nothing.

python -m scripts.bench_executor
"""

from statistics import median
from time import perf_counter

import numpy as np

from device.local.executor import LocalDevice
from device.plan import FRAME, HEIGHT, READ, WIDTH, Barrier, Blob, Buffer, Fill, Image, Pass, Plan, Stage
from studio.render.display import CANVAS, SHOWN, display_parts
from studio.render.renderer import frame_block
from studio.render.selftest_scene import CAMERA
from studio.render.shaders import spirv

_FRAMES = 300
_UPLOAD_BYTES = 128 << 20


def frame_us(device: LocalDevice, passes: int, profile: bool) -> tuple[float, float]:
    """Medians: up to the fence, and of the whole call. Each pass is a stage of one workgroup."""
    parts = display_parts(device.limits, spirv)
    dispatch = parts.lists[READ][1]
    steps: list[Pass] = [step for n in range(passes) for step in (Stage(str(n)), dispatch, Barrier())]
    buffers, images = (Buffer(SHOWN, 16),), (*parts.images, Image(CANVAS, WIDTH, HEIGHT))
    device.load(Plan(device.limits, buffers, images, parts.pipelines, {FRAME: tuple(steps)}))
    block, times = frame_block(CAMERA.scaled_to(1, 1)), []
    for _ in range(_FRAMES):
        started = perf_counter()
        timing = device.run(block, (FRAME,), profile)
        times.append((1e3 * timing.frame_ms, 1e6 * (perf_counter() - started)))
    return median(each[0] for each in times), median(each[1] for each in times)


def upload_seconds(device: LocalDevice) -> float:
    buffers = (Buffer("blob", _UPLOAD_BYTES, Blob(np.ones(_UPLOAD_BYTES, np.uint8).data)),)
    started = perf_counter()
    device.load(Plan(device.limits, buffers, (), (), {FRAME: (Fill("blob"),)}))
    return perf_counter() - started


def main() -> None:
    started = perf_counter()
    with LocalDevice() as device:
        print(f"{device.name}: opened in {perf_counter() - started:.2f} s")
        for passes in (0, 1, 16):
            for profile in (False, True):
                fence, call = frame_us(device, passes, profile)
                print(f"{passes:2} passes, {profile=!s:5}: {fence:7.1f} µs to the fence, {call:7.1f} in all")
        print(f"upload: {_UPLOAD_BYTES / upload_seconds(device) / 1e9:.1f} GB/s")


if __name__ == "__main__":
    main()
