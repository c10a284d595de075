"""The chosen view's photo, loaded off the UI thread and no larger than the screen needs."""

from collections.abc import Hashable

from PySide6.QtCore import QObject, Signal

from device.progress import Progress
from studio.ui.jobs import threads
from studio.ui.pictures import Picture
from studio.ui.workspace import Workspace

SIDES = (2048, 4096)
"""A larger photo is reduced to the first of these that is enough, until the user zooms past them."""


class ViewPhoto(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.picture: Picture | None = None
        self.problem = ""
        self.whole = False
        """The picture has the size that scores are taken at."""
        self._workspace = workspace
        self._thread = threads("photo")
        self._key: Hashable = None
        self._side: int | None = None
        workspace.opened.connect(self._forget)

    @property
    def loading(self) -> bool:
        return self._workspace.jobs.is_running("photo")

    def follow(self, side_on_screen: float) -> None:
        """Load the photo of the workspace's view, unless the one that is here will do."""
        project, view, jobs = self._workspace.project, self._workspace.view, self._workspace.jobs
        if not (project and view and view.photo):
            jobs.cancel("photo")
            self._forget()
            return
        # Undistortion depends on the lens, and compositing on the background.
        lens = (view.distortion, view.fx, view.fy, view.cx, view.cy) if view.distortion else None
        key = (view.photo, lens, project.settings.background)
        side = next((side for side in SIDES if side >= side_on_screen), None)
        enough = self.whole or self._side is None or (side is not None and side <= self._side)
        if key == self._key and enough:
            return
        if self.picture and self.picture.origin != str(view.photo):
            self.picture = None
        self._key, self._side, self.problem, self.whole = key, side, "", False

        def load(progress: Progress) -> Picture:
            photo = project.photo(view, side)
            return Picture.of(photo.pixels, photo.camera, str(view.photo), mask=photo.mask)

        jobs.start("", load, self._show, self._fail, key="photo", quiet=True, on=self._thread)

    def _forget(self) -> None:
        self.picture, self.problem, self._key = None, "", None

    def _show(self, picture: Picture) -> None:
        self.picture = picture
        self.whole = self._side is None or max(picture.camera.width, picture.camera.height) < self._side
        self.changed.emit()

    def _fail(self, message: str) -> None:
        self.picture, self.problem = None, message
        self.changed.emit()
