"""A report's plots, as SVG."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from studio.measure.recording import TELEMETRY
from studio.measure.standard import Run
from studio.measure.suite import FPS_TARGETS

_FLAGGED = "#d1403a"


def lap_chart(lap: Run) -> bytes:
    """Stacked stage times, and under them whatever telemetry there is, on one time axis."""
    timeline = lap["timeline"]
    gauges = {key: _numbers(values) for key, values in timeline["telemetry"].items() if lap[key] is not None}
    if "throttled" in gauges and not lap["throttled"]:
        del gauges["throttled"]
    figure, (time, *others) = _figure(
        1 + len(gauges), 1, (9, 2.9 + 0.85 * len(gauges)), [3] + [1] * len(gauges)
    )
    stages = {name: np.nan_to_num(_numbers(values)) for name, values in timeline["stages"].items()}
    if stages:
        time.stackplot(timeline["time_s"], *stages.values(), labels=[_plain(n) for n in stages], step="pre")
    time.step(timeline["time_s"], _numbers(timeline["slowest_ms"]), color="black", lw=0.7, label="slowest")
    _targets(time, {f"{fps} FPS": 1000 / fps for fps in FPS_TARGETS})
    time.set_ylabel("ms")
    time.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, reverse=True)
    for axes, (key, values) in zip(others, gauges.items(), strict=True):
        axes.plot(timeline["telemetry_s"], values, marker=".")
        axes.set_ylabel("\n".join(TELEMETRY[key]))
        axes.set_xlim(time.get_xlim())
    figure.axes[-1].set_xlabel("seconds")
    return _svg(figure)


def sweep_chart(steps_by_device: Mapping[str, Sequence[Run]], key: str, title: str) -> bytes:
    """FPS, loads and watts against each step's `key`. A red ring marks a throttled step."""
    every = [step for steps in steps_by_device.values() for step in steps]
    names = {"fps": "FPS", **{k: " ".join(TELEMETRY[k]) for k in ("cpu_load", "gpu_load", "watts")}}
    names = {k: name for k, name in names.items() if any(step[k] is not None for step in every)}
    figure, panels = _figure(1, len(names), (9, 3))
    for axes, (measure, name) in zip(panels, names.items(), strict=True):
        for device, steps in steps_by_device.items():
            x, y = np.array([step[key] for step in steps]), _numbers([step[measure] for step in steps])
            axes.plot(x, y, marker=".", label=_plain(device))
            hot = [bool(step["throttled"]) for step in steps]
            axes.scatter(x[hot], y[hot], s=90, facecolors="none", edgecolors=_FLAGGED)
        axes.set(xlabel=title, title=name)
        axes.set_ylim(min(0, axes.get_ylim()[0]), 1.05 * axes.get_ylim()[1])
        axes.xaxis.set(major_locator=MaxNLocator(4, integer=True), major_formatter=EngFormatter(sep=""))
    _targets(panels[0], {f"{fps} FPS": fps for fps in FPS_TARGETS})
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", frameon=False)
    return _svg(figure)


def suite_chart(runs: Mapping[str, Run]) -> bytes:
    """The rate of each lap, from cold to sustained."""
    figure, (axes,) = _figure(1, 1, (9, 3.4))
    for name, run in runs.items():
        axes.plot(range(1, len(run["fps_by_lap"]) + 1), run["fps_by_lap"], marker=".", label=_plain(name))
    axes.set(xlabel="lap", ylabel="FPS")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    _targets(axes, {f"{fps} FPS": fps for fps in FPS_TARGETS})
    figure.legend(loc="outside lower center", frameon=False)
    return _svg(figure)


def fit_chart(run: Run) -> bytes:
    """Every candidate's quality on the training views, against its time and its memory."""
    figure, panels = _figure(1, 2, (9, 3.4))
    points = [point for point in run["candidates"] if point["psnr"] < 99]
    for axes, key, unit, title in zip(
        panels, ("frame_ms", "gpu_bytes"), (1, 1e6), ("ms a frame", "GPU memory, MB"), strict=True
    ):
        for name, chosen, style in (
            ("over budget", [p for p in points if not p["fits"]], {"color": "#aab"}),
            ("within budget", [p for p in points if p["fits"]], {"color": "C0"}),
            ("chosen, after polishing", [run["fitted"]], {"color": "C1", "marker": "*", "s": 160}),
        ):
            axes.scatter([p[key] / unit for p in chosen], [p["psnr"] for p in chosen], label=name, **style)
        if run["budget"][key] is not None and run["budget"][key] / unit < 3 * axes.get_xlim()[1]:
            axes.axvline(run["budget"][key] / unit, color="black", lw=0.8, ls="--")
        axes.set(xlabel=title, ylabel="dB on training views")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return _svg(figure)


def _figure(
    rows: int, columns: int, inches: tuple[float, float], heights: Sequence[int] | None = None
) -> tuple[Figure, list[Any]]:
    figure = Figure(inches, layout="constrained")
    figure.subplots(rows, columns, sharex="col", height_ratios=heights)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, figure.axes


def _targets(axes: Any, lines: Mapping[str, float]) -> None:
    """Those that would flatten the data, or lie on the axis, are left out."""
    top = 1.05 * axes.get_ylim()[1]
    for caption, value in lines.items():
        if top / 12 < value < 4 * top:
            axes.axhline(value, color="black", lw=0.8, ls="--")
            axes.text(0.995, value, caption, transform=axes.get_yaxis_transform(), ha="right", va="bottom")
            top = max(top, 1.15 * value)
    axes.set_ylim(0, top)


def _numbers(values: Sequence[float | None]) -> np.ndarray:
    return np.array(values, dtype=np.float64)


def _plain(text: str) -> str:
    """Matplotlib reads $ as the start of a formula, and hides a label that starts with an underscore."""
    return " " + text.replace("$", r"\$")


def _svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()
