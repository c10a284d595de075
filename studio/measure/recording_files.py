"""A recording on disk, and as CSV.

The file is a zip archive: `recording.json` lists each series' columns, and `SERIES/times` and `SERIES/0`,
`SERIES/1`... hold them as little-endian doubles and floats.
"""

import csv
import io
import json
import zipfile
import zlib
from pathlib import Path

import numpy as np

from device.errors import UserError
from device.progress import Progress, silent
from studio.files import atomic_write
from studio.measure.recording import Recording
from studio.measure.score_files import spreadsheet_text
from studio.measure.series import MAX_COLUMNS, Series
from studio.measure.stored import parse_versioned, reading

VERSION = 1
SUFFIX = ".splatrec"
_HEADER = "recording.json"
_HEADER_BYTES = 1 << 20
_CSV_ROWS = 4096


def save_recording(recording: Recording, path: Path) -> None:
    header = {
        "version": VERSION,
        "device": recording.device,
        "unavailable": recording.unavailable,
        "columns": {key: series.names() for key, series in recording.series.items()},
    }
    with atomic_write(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, True, 1) as archive:
        archive.writestr(_HEADER, json.dumps(header))
        for key, series in recording.series.items():
            archive.writestr(f"{key}/times", series.times.astype("<f8").tobytes())
            for i, name in enumerate(series.names()):
                archive.writestr(f"{key}/{i}", series[name].astype("<f4").tobytes())


def read_recording(path: Path) -> Recording:
    with reading(path, "a Splatscope recording"):
        try:
            with zipfile.ZipFile(path) as archive:
                recording = _read(archive, path)
        except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise ValueError(str(error)) from error
    if not len(recording):
        raise UserError(f"{path} holds no frames. Record while the view is drawn.")
    return recording


def _read(archive: zipfile.ZipFile, path: Path) -> Recording:
    def member(name: str, most: int) -> bytes:
        if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name} is neither stored nor deflated")
        with archive.open(name) as file:
            content = file.read(most + 1)
        if len(content) > most:
            raise ValueError(f"{name} is larger than any recording's")
        return content

    header = parse_versioned(member(_HEADER, _HEADER_BYTES), path, VERSION)
    recording = Recording(str(header["device"]))
    recording.unavailable = {key: str(reason) for key, reason in header["unavailable"].items()}
    for key, empty in recording.series.items():
        names = header["columns"][key]
        if len(names) > MAX_COLUMNS:
            raise ValueError(f"{key} has more than {MAX_COLUMNS} columns")
        times = np.frombuffer(member(f"{key}/times", 8 * empty.capacity), "<f8")
        columns = {
            str(name): np.frombuffer(member(f"{key}/{i}", 4 * len(times)), "<f4").reshape(len(times))
            for i, name in enumerate(names)
        }
        setattr(recording, key, Series.of(empty.capacity, times, columns))
    if np.isnan(recording.frames["frame_ms"]).any():
        raise ValueError("a frame has no time")
    return recording


def export_csv(recording: Recording, path: Path, progress: Progress = silent) -> None:
    """A row for each frame, with the memory and telemetry last read before it. Unknown values are empty."""
    frames = recording.frames
    columns = {name: frames[name] for name in frames.names()}
    for series, names in (
        (recording.memory, ["gpu_bytes", "process_bytes"]),
        (recording.telemetry, recording.telemetry.names()),
    ):
        rows = series.times.searchsorted(frames.times, "right")
        columns |= {name: np.insert(series[name], 0, np.nan)[rows] for name in names}
    # The mark at the start makes Excel read the file as UTF-8.
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        writer = csv.writer(text)
        writer.writerow(["device", "time_s", *map(spreadsheet_text, columns)])
        device = spreadsheet_text(recording.device)
        layout = ",".join(["%.6f", *("%.4f" if _is_fraction(name) else "%.0f" for name in columns)])
        for first in range(0, len(frames), _CSV_ROWS):
            progress("Writing CSV", first / len(frames))
            part = slice(first, first + _CSV_ROWS)
            table = np.column_stack([frames.times[part], *(column[part] for column in columns.values())])
            lines = ((layout % tuple(row)).replace("nan", "") for row in table.tolist())
            writer.writerows([device, *line.split(",")] for line in lines)
        text.detach()


def _is_fraction(column: str) -> bool:
    return not (column.startswith("count:") or column.endswith("_bytes"))
