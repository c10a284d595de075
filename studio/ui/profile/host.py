"""What the dialogs need from the window."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from device.interface import Device
from studio.cameras.model import Camera
from studio.project.model import Project
from studio.render.settings import Settings


class Host(Protocol):
    def project(self) -> Project | None: ...

    def when_opened(self, call: Callable[[], object]) -> None:
        """Make the call each time that another project takes the open one's place."""

    def devices(self) -> list[str]:
        """ "local" and the serials of the phones that are ready, the selected one first."""

    def run_on(self, device: str, job: Callable[[Device], None], failed: Callable[[Exception], None]) -> None:
        """Run `job`, which loads plans of its own, on the thread that owns the device.

        Calls `failed`, on any thread, if the device cannot be had.
        """

    def apply_settings(self, settings: Settings) -> None: ...

    def edit_project(self, title: str, project: Project) -> None:
        """Replace the open project, as one step that can be undone."""

    def open_project(self, path: Path, deploy_to: str | None = None) -> None:
        """`deploy_to` is one of `devices`. For "local", the phone is the one that Deploy would take."""

    def camera(self) -> Camera | None: ...
