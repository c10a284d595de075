"""Times the Profile dock with an hour of frames at 120 Hz, and checks that its memory stops growing.

    python -m scripts.time_dashboard [--size 1366x190] [--screenshot FILE]

The frames are made up: this measures the plots, not a GPU. A redraw includes painting. CPU time is
given beside wall time, which other programs disturb. Exits 1 if a median passes one 60 Hz refresh.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter, thread_time

import numpy as np
import psutil
from PySide6.QtWidgets import QApplication

from device.interface import Memory, Timing
from studio.cameras.model import Camera, Pose
from studio.ui import theme
from studio.ui.profile.panel import ProfilePanel

_RATE = 120
_REFRESH_MS = 1000 / 60
_STAGES = {"project": 1.2, "sort": 0.9, "bin": 0.7, "blend": 3.4, "mirror": 0.3, "present": 0.4}
_DEVICE = "made-up frames"


def feed(panel: ProfilePanel, first: int, count: int) -> None:
    camera = Camera("view", Pose(np.eye(3), np.zeros(3)), 900, 900, 540, 1188, 1080, 2376)
    jitter = np.random.default_rng(first).lognormal(0, 0.06, count).tolist()
    recording = panel.recording(_DEVICE)
    for frame, noise in enumerate(jitter, first):
        at = frame / _RATE
        load = noise * (1 + 0.3 * abs(at / 7 % 2 - 1)) * (2.5 if frame % 997 == 0 else 1)
        stages = {name: ms * load for name, ms in _STAGES.items()}
        counters = {"visible": int(4e5 * load), "pairs": int(9e5 * load)}
        timing = Timing(7 * load + 0.4, 7 * load, stages, counters)
        panel.add_frame(_DEVICE, timing, replace(camera), at, 0.3)
        if frame % _RATE == 0:
            buffers = {f"buffer {i}": 60_000_000 // i for i in range(1, 25)}
            recording.add_memory(Memory(buffers, 240_000_000, 310_000_000), at)
            gauges = {"cpu_load": 20 * load, "gpu_load": 60 * load, "temperature_c": 44, "watts": 4 * load}
            recording.add_telemetry(gauges, at)


def timed(name: str, step: Callable[[], object]) -> float:
    times = []
    for _ in range(60):
        wall, cpu = perf_counter(), thread_time()
        step()
        QApplication.processEvents()
        QApplication.processEvents()  # a scene's changes reach its view one turn later
        times.append((1000 * (perf_counter() - wall), 1000 * (thread_time() - cpu)))
    (wall_ms, cpu_ms), worst_ms = np.median(times[5:], axis=0), np.max(times[5:], axis=0)[1]
    print(f"{name:34} median {wall_ms:5.1f} ms; CPU {cpu_ms:5.1f} ms, at worst {worst_ms:5.1f}")
    return float(cpu_ms)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", default="1366x190")
    parser.add_argument("--screenshot")
    parser.add_argument("--hours", type=int, default=2)
    arguments = parser.parse_args()
    app = QApplication([])
    theme.apply(app)
    panel, process, frames = ProfilePanel(), psutil.Process(), 3600 * _RATE
    panel.resize(*map(int, arguments.size.split("x")))
    panel.show()
    before = process.memory_info().rss
    for hour in range(arguments.hours):
        feed(panel, hour * frames, frames)
        grown = (process.memory_info().rss - before) / 1e6
        print(
            f"after {hour + 1} h: {len(panel.recording(_DEVICE)):,} frames kept, {grown:.0f} MB more memory"
        )
    next_frames = iter(range(arguments.hours * frames, 1 << 40, 4))

    def live() -> None:
        feed(panel, next(next_frames), 4)
        panel.redraw()

    medians = [timed("redraw, the last 20 s", live), timed("figures, the last 20 s", panel.show_figures)]
    if arguments.screenshot:
        panel.grab().save(arguments.screenshot)
    panel.show_all()
    medians += [timed("redraw, the whole hour", live), timed("figures, the whole hour", panel.show_figures)]
    return int(max(medians) > _REFRESH_MS)


if __name__ == "__main__":
    raise SystemExit(main())
