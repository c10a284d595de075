"""Thumbnails, decoded only for the rows that are painted, the newest request first."""

from collections import OrderedDict, deque
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from studio.cameras.photos import thumbnail
from studio.ui.jobs import Jobs
from studio.ui.pictures import to_image

SIDE = 112
KEPT = 600
WAITING = 80
"""More than fit on a screen: older requests are for rows that have scrolled away."""
AT_ONCE = 2


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._jobs = jobs
        self._images: OrderedDict[Path, QImage | None] = OrderedDict()
        self._waiting: deque[Path] = deque(maxlen=WAITING)
        self._loading: set[Path] = set()

    def get(self, path: Path) -> QImage | None:
        """None while it is on its way, and for a photo that cannot be read."""
        if path in self._images:
            self._images.move_to_end(path)
            return self._images[path]
        if path not in self._loading and path not in self._waiting:
            self._waiting.append(path)
            self._advance()
        return None

    def clear(self) -> None:
        self._images.clear()
        self._waiting.clear()

    def _advance(self) -> None:
        if self._waiting and len(self._loading) < AT_ONCE:
            path = self._waiting.pop()
            self._loading.add(path)
            self._jobs.start(
                "",
                lambda progress: to_image(thumbnail(path, SIDE)),
                partial(self._keep, path),
                lambda message: self._keep(path, None),
                quiet=True,
            )

    def _keep(self, path: Path, image: QImage | None) -> None:
        self._loading.discard(path)
        self._images[path] = image
        if len(self._images) > KEPT:
            self._images.popitem(last=False)
        self.arrived.emit()
        self._advance()
