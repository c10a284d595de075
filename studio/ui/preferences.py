"""What the window remembers between runs: its layout, and the files that were opened last."""

import json
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

import platformdirs
from PySide6.QtCore import QByteArray, QSettings

from studio.files import ASSETS

VERSION = 1
"""Each version has a file of its own, so that an older Splatscope never reads a newer one's."""
MOST_RECENT = 8


@dataclass(frozen=True)
class Source:
    """The arguments of `open_project`."""

    scene: Path
    cameras: Path | None = None
    images: Path | None = None

    def __str__(self) -> str:
        return f"{self.scene} with {self.cameras.name}" if self.cameras else str(self.scene)


SAMPLE = Source(ASSETS / "sample")


class Preferences:
    def __init__(self) -> None:
        path = platformdirs.user_config_path("splatscope", appauthor=False) / f"window-{VERSION}.ini"
        self._store = QSettings(str(path), QSettings.Format.IniFormat)

    def layout(self, part: str) -> QByteArray:
        value = self._store.value(f"layout/{part}")
        return value if isinstance(value, QByteArray) else QByteArray()

    def keep_layout(self, part: str, state: QByteArray) -> None:
        self._store.setValue(f"layout/{part}", state)
        self._store.sync()

    def recent(self) -> list[Source]:
        with suppress(ValueError, TypeError):
            rows = json.loads(str(self._store.value("recent", "[]")))
            return [Source(Path(scene), *(Path(p) if p else None for p in rest)) for scene, *rest in rows]
        return []

    def keep_recent(self, source: Source) -> None:
        sources = list(dict.fromkeys([source, *self.recent()]))[:MOST_RECENT]
        rows = [[path and str(path) for path in astuple(each)] for each in sources]
        self._store.setValue("recent", json.dumps(rows))
