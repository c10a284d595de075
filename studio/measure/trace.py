"""A recording as a Perfetto trace, for ui.perfetto.dev.

Executors report how long each stage took, not when it began, so a frame's parts are laid end to end,
and the frame ends when it was reported.
"""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

from device.progress import Progress, silent
from studio.files import atomic_write
from studio.measure.recording import COUNT, PART, TELEMETRY, Recording
from studio.measure.series import Series

SUFFIX = ".pftrace"
_DEVICE_TRACK, _FRAME_TRACK = 1, 2
_SEQUENCE = 1
_ROWS = 1024


def export_trace(recording: Recording, path: Path, progress: Progress = silent) -> None:
    # Serialised traces join by concatenation, so memory stays at one piece's.
    with atomic_write(path) as file:
        for piece in _pieces(recording, progress):
            file.write(piece.SerializeToString())


def _pieces(recording: Recording, progress: Progress) -> Iterator[Any]:
    frames, names = recording.frames, recording.parts
    counters = [(frames, COUNT + name, name) for name in frames.names(COUNT)]
    counters += [(recording.memory, name, name) for name in recording.memory.names()]
    counters += [
        (recording.telemetry, key, f"{title} {unit}".strip())
        for key, (title, unit) in TELEMETRY.items()
        if key in recording.telemetry
    ]
    tracks = Trace()
    tracks.packet.add(track_descriptor={"uuid": _DEVICE_TRACK, "name": recording.device})
    tracks.packet.add(track_descriptor={"uuid": _FRAME_TRACK, "parent_uuid": _DEVICE_TRACK, "name": "Frames"})
    for uuid, (_, _, title) in zip(count(_FRAME_TRACK + 1), counters):
        tracks.packet.add(
            track_descriptor={"uuid": uuid, "parent_uuid": _DEVICE_TRACK, "name": title, "counter": {}}
        )
    yield tracks

    # Timestamps are unsigned, and the first frame began before the recording's first sample.
    lead_s = 1 + float(frames["frame_ms"].max(initial=0)) / 1000 - min(recording.span[0], 0)
    free_ns = 0
    for first in range(0, len(frames), _ROWS):
        progress("Writing the trace", first / len(frames))
        rows = slice(first, first + _ROWS)
        table = [frames[column][rows] for column in ("frame_ms", *(PART + name for name in names))]
        durations = np.rint(np.nan_to_num(np.column_stack(table)).astype(np.float64) * 1e6).astype(np.int64)
        piece = Trace()
        for end_ns, (frame_ns, *parts_ns) in zip(_ns(frames, rows, lead_s), durations.tolist(), strict=True):
            whole_ns = max(frame_ns, sum(parts_ns))
            at = start_ns = max(free_ns, end_ns - whole_ns)  # slices of one track must not overlap
            _event(piece, at, _FRAME_TRACK, TrackEvent.TYPE_SLICE_BEGIN).name = "frame"
            for name, part_ns in zip(names, parts_ns, strict=True):
                if part_ns > 0:
                    _event(piece, at, _FRAME_TRACK, TrackEvent.TYPE_SLICE_BEGIN).name = name
                    at += part_ns
                    _event(piece, at, _FRAME_TRACK, TrackEvent.TYPE_SLICE_END)
            free_ns = start_ns + whole_ns
            _event(piece, free_ns, _FRAME_TRACK, TrackEvent.TYPE_SLICE_END)
        yield piece

    for uuid, (series, column, _) in zip(count(_FRAME_TRACK + 1), counters):
        for first in range(0, len(series), _ROWS):
            progress("Writing the trace's counters", first / len(series))
            rows, piece = slice(first, first + _ROWS), Trace()
            for at, value in zip(_ns(series, rows, lead_s), series[column][rows].tolist(), strict=True):
                if value == value:
                    _event(piece, at, uuid, TrackEvent.TYPE_COUNTER).double_counter_value = value
            yield piece


def _ns(series: Series, rows: slice, lead_s: float) -> list[int]:
    return np.rint(np.maximum(series.times[rows] + lead_s, 0) * 1e9).astype(np.int64).tolist()


def _event(trace: Any, at_ns: int, track: int, kind: int) -> Any:
    event = trace.packet.add(timestamp=at_ns, trusted_packet_sequence_id=_SEQUENCE).track_event
    event.type, event.track_uuid = kind, track
    return event
