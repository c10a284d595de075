"""A recording's time, memory, counts and telemetry, plotted over one range of time."""

from functools import partial
from math import ceil, floor, inf, log2

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from studio.measure.recording import ALLOCATED, BUFFER, COUNT, PART, TELEMETRY, Recording, Summary
from studio.measure.series import Doubles, Series
from studio.ui import theme
from studio.ui.profile.plot import TimePlot, short

_BUCKETS = 320
_TURN_MS = 15
_FRAME_HOLD_S = 0.25
_TELEMETRY_HOLD_S = 5.0
_BUFFERS_SHOWN = 5
_WATTS_STRETCH = 10
_COUNTS = {"visible": "visible", "pairs": "pairs", "tile_blends": "blends"}
"""Captions of the counters that are plotted. Exports have the renderer's others too."""
_GAUGES = ("cpu_load", "gpu_load", "temperature_c", "watts")
_TARGETS: tuple[dict[str, float], ...] = (
    {"90 FPS": 1000 / 90, "30 FPS": 1000 / 30},
    {"1 GB": 1e9, "6 GB": 6e9},
    {},
    {},
)
OVERLAY_COLOUR = "#ff5fd0"


def colour(index: int) -> str:
    return theme.SERIES[index % len(theme.SERIES)]


class Dashboard(QSplitter):
    """Its plots are made one to a turn of the event loop: together they would hold it for 100 ms."""

    plot_added = Signal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._plots: list[TimePlot] = []
        self._builder = QTimer(self)
        self._builder.timeout.connect(self._add_plot)
        self._builder.start(0)

    @property
    def plots(self) -> list[TimePlot]:
        """Of time, memory, counts and telemetry."""
        while len(self._plots) < len(_TARGETS):
            self._add_plot()
        return self._plots

    time = property(lambda self: self.plots[0])
    memory = property(lambda self: self.plots[1])
    counts = property(lambda self: self.plots[2])
    telemetry = property(lambda self: self.plots[3])

    def showEvent(self, event: QShowEvent) -> None:
        """They are first painted in turn too."""
        for turn, plot in enumerate(self._plots, 1):
            plot.setUpdatesEnabled(False)
            QTimer.singleShot(turn * _TURN_MS, plot, partial(plot.setUpdatesEnabled, True))

    def _add_plot(self) -> None:
        plot = TimePlot(_TARGETS[len(self._plots)])
        self._plots.append(plot)
        self.addWidget(plot)
        self.plot_added.emit(plot)
        if len(self._plots) == len(_TARGETS):
            self._builder.stop()
            plot.view.showAxis("right")
            plot.view.getAxis("right").setScale(1 / _WATTS_STRETCH)
            self.setSizes([4000, 2500, 1500, 2200])

    def draw(self, recording: Recording, span: tuple[float, float], overlay: Recording | None) -> None:
        edges = _edges(*span)
        frames, parts = recording.frames, recording.parts
        hold_s = held_for(recording, span[1])
        whole, *layers = frames.buckets(["frame_ms", *(PART + name for name in parts)], edges, hold_s)
        curves = {theme.TEXT: whole.peak}
        if overlay:
            shifted = edges - recording.span[0] + overlay.span[0]
            curves[OVERLAY_COLOUR] = overlay.frames.buckets(["frame_ms"], shifted, hold_s)[0].mean
        stack = [(colour(i), layer.mean) for i, layer in enumerate(layers)]
        self.time.draw(span, edges, stack, curves, cut_spikes=True)

        largest, others = _buffers(recording.memory, span[1])
        names = ["process_bytes", ALLOCATED, *largest]
        process, allocated, *shown = (bucket.mean for bucket in recording.memory.buckets(names, edges, inf))
        shown += [allocated - np.nansum(shown, axis=0)] if others else []
        self.memory.draw(span, edges, [(colour(i), s) for i, s in enumerate(shown)], {theme.TEXT: process})

        counts = frames.buckets([COUNT + name for name in _COUNTS], edges, hold_s)
        self.counts.draw(span, edges, curves={colour(i): count.mean for i, count in enumerate(counts)})

        *gauges, throttled = recording.telemetry.buckets([*_GAUGES, "throttled"], edges, _TELEMETRY_HOLD_S)
        lines = {colour(i): gauge.mean for i, gauge in enumerate(gauges)}
        lines[colour(_GAUGES.index("watts"))] *= _WATTS_STRETCH
        self.telemetry.draw(span, edges, [(theme.BAD, 6.0 * (throttled.peak > 0))], lines, least_top=100)

    def label(self, recording: Recording, at: float, summary: Summary | None, overlay_name: str) -> None:
        """Mean times from `summary`; every other figure as it stood `at` that time."""
        means = summary.parts if summary else {}
        entries = [(colour(i), f"{n} {means[n]:.2f}") for i, n in enumerate(recording.parts) if n in means]
        entries += [
            (theme.TEXT, "slowest frame"),
            *([(OVERLAY_COLOUR, overlay_name)] if overlay_name else []),
        ]
        self.time.show_legend("Time, ms", entries)

        memory = _values_at(recording.memory, at)
        largest, others = _buffers(recording.memory, at)
        sizes = {name.removeprefix(BUFFER): memory[name] for name in largest}
        sizes |= {"other": sum(memory.get(name, 0) for name in others)} if others else {}
        entries = [(colour(i), f"{name}: {short(size)}B") for i, (name, size) in enumerate(sizes.items())]
        process = f"{short(memory['process_bytes'])}B" if "process_bytes" in memory else "unavailable"
        title = f"Memory, GPU peak {short(memory['gpu_bytes'])}B" if "gpu_bytes" in memory else "Memory"
        self.memory.show_legend(title, [(theme.TEXT, f"process: {process}"), *entries])

        frame = _values_at(recording.frames, at)
        entries = [
            (colour(i), f"{caption} {short(frame[COUNT + name])}")
            for i, (name, caption) in enumerate(_COUNTS.items())
            if frame.get(COUNT + name)  # Quads leave their blends uncounted, at 0.
        ]
        meaning = "Splats in view, pairs of splat and bin, and splats blended, summed over the tiles."
        self.counts.show_legend("Counts", entries, [meaning])

        readings, entries = _values_at(recording.telemetry, at), []
        for i, key in enumerate(_GAUGES):
            name, unit = TELEMETRY[key]
            if key in readings:
                entries.append((colour(i), f"{name} {readings[key]:.{int(key == 'watts')}f} {unit}"))
        entries += [(theme.BAD, "throttled")] if readings.get("throttled") else []
        missing = [key for key in _GAUGES if key not in readings]
        if entries:
            entries += [(theme.DISABLED, f"{TELEMETRY[key][0]} unavailable") for key in missing]
        notes = [f"{TELEMETRY[k][0]}: {recording.unavailable.get(k, 'not reported here')}" for k in missing]
        title = "Device" if entries else "Load, heat, power: unavailable"
        self.telemetry.show_legend(title, entries, [*notes, "Watts are on the right axis."])


def _edges(start: float, end: float) -> Doubles:
    """Fixed to the clock, so that the picture slides and does not shimmer."""
    width = 2.0 ** ceil(log2((end - start) / _BUCKETS))
    return width * np.arange(floor(start / width), ceil(end / width) + 1, dtype=np.float64)


def held_for(recording: Recording, at: float) -> float:
    """How long a frame stays drawn: on a slow device, long enough to reach the next."""
    row = recording.frames.row_at(at)
    return _FRAME_HOLD_S + (0 if row is None else 2 * float(recording.frames["frame_ms"][row]) / 1000)


def _values_at(series: Series, at: float) -> dict[str, float]:
    row = series.row_at(at)
    values = {} if row is None else {name: float(series[name][row]) for name in series.names()}
    return {name: value for name, value in values.items() if value == value}


def _buffers(memory: Series, at: float) -> tuple[list[str], list[str]]:
    """The columns of the largest buffers at that time, and of the rest."""
    sizes = {name: size for name, size in _values_at(memory, at).items() if name.startswith(BUFFER)}
    largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_BUFFERS_SHOWN]
    return largest, [BUFFER + name for name in memory.names(BUFFER) if BUFFER + name not in largest]
