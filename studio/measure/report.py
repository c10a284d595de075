"""A benchmark's results from one device or several, kept as a page of HTML and as JSON beside it."""

import json
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from device.errors import UserError
from device.interface import Device
from device.progress import Progress
from studio import VERSION as PRODUCT_VERSION
from studio.files import atomic_write
from studio.measure.standard import Run
from studio.measure.stored import parse_versioned, reading
lazy from studio.measure.report_page import page

VERSION = 1
_FORMAT = "splatscope report"
Work = Callable[[Device, Sequence[Run], Progress], Iterable[Run]]
"""A benchmark on one device, given what an earlier report of its kind holds for that device."""


class Report:
    """Each device's thread may call `measure`. The JSON is written after every result, so work can resume."""

    def __init__(self, kind: str, method: Mapping[str, Any], path: Path, resume: bool = False) -> None:
        if path.suffix.lower() not in (".html", ".htm"):
            raise UserError(f"{path} would hold a web page. Give it a name that ends in .html.")
        self.kind, self.method, self.path, self.json_path = kind, method, path, path.with_suffix(".json")
        self._earlier = self._stored(resume)
        self._runs: list[Run] = []
        self._lock = threading.Lock()

    @property
    def errors(self) -> list[str]:
        return [f"{run.get('scene', run['device'])}: {run['error']}" for run in self._runs if "error" in run]

    def measure(self, serial: str, device: Device, work: Work, progress: Progress) -> None:
        for run in work(device, [run for run in self._earlier if run["serial"] == serial], progress):
            self.add(serial, run)

    def add(self, serial: str, run: Run) -> None:
        with self._lock:
            self._runs.append({"serial": serial, **run})
            self._write_json(self._not_reached())  # which must outlive another interruption

    def failed(self, serial: str, message: str) -> None:
        with self._lock:
            self._runs.append({"serial": serial, "device": serial, "error": message})

    def finish(self) -> dict[str, Any]:
        """Write both files, and give the JSON. A device that did not get to its end keeps its old results."""
        if len(self.errors) == len(self._runs):
            raise UserError("\n".join(self.errors))
        ended = {run["serial"] for run in self._runs} - {r["serial"] for r in self._runs if "scene" not in r}
        result = self._write_json([run for run in self._not_reached() if run["serial"] not in ended])
        with atomic_write(self.path) as file:
            file.write(page(result).encode(errors="replace"))
        return result

    def _not_reached(self) -> list[Run]:
        reached = {(run["serial"], run.get("scene")) for run in self._runs}
        return [run for run in self._earlier if (run["serial"], run["scene"]) not in reached]

    def _write_json(self, also: Sequence[Run]) -> dict[str, Any]:
        result = {
            "format": _FORMAT,
            "version": VERSION,
            "kind": self.kind,
            "splatscope": PRODUCT_VERSION,
            "created": datetime.now().astimezone().isoformat(timespec="seconds"),
            "method": dict(self.method),
            "runs": sorted([*self._runs, *also], key=lambda run: (run["serial"], run.get("scene", ""))),
        }
        with atomic_write(self.json_path) as file:
            file.write(json.dumps(result, allow_nan=False).encode())
        return result

    def _stored(self, resume: bool) -> list[Run]:
        """The results to resume from. A file of that name that is no report is the user's, and is kept."""
        if not self.json_path.exists():
            return []
        with self.json_path.open("rb") as file:
            ours = _FORMAT.encode() in file.read(256)
        if not ours:
            raise UserError(
                f"The report's JSON would replace {self.json_path}, which is no report. Choose another name."
            )
        with reading(self.json_path, "a report"):
            stored = parse_versioned(self.json_path.read_bytes(), self.json_path, VERSION)
            runs = stored["runs"] if resume and stored["kind"] == self.kind else []
            return [run for run in runs if run["serial"] and run["device"] and run.get("fingerprint")]
