"""Gives the Benchmark, Experiments and Fit dialogs the project, and each device on its own thread."""

from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path

from device.android.adb import Server
from device.android.remote import PhoneDevice
from device.errors import UserError
from device.interface import Device
from device.progress import Progress
from studio.cameras.model import Camera
from studio.project.model import Project
from studio.render.settings import Settings
from studio.ui.devices.deployer import Deployer
from studio.ui.devices.phones import THIS_COMPUTER, Phones
from studio.ui.documents import Documents
from studio.ui.jobs import threads
from studio.ui.preferences import Source
from studio.ui.workspace import Workspace


class DialogHost:
    """A `studio.ui.profile.host.Host`."""

    def __init__(
        self, workspace: Workspace, documents: Documents, phones: Phones, deployer: Deployer
    ) -> None:
        self._workspace, self._documents = workspace, documents
        self._phones, self._deployer = phones, deployer
        self._threads: dict[str, Executor] = {}

    def project(self) -> Project | None:
        return self._workspace.project

    def when_opened(self, call: Callable[[], object]) -> None:
        self._workspace.opened.connect(call)

    def camera(self) -> Camera | None:
        return self._workspace.camera

    def devices(self) -> list[str]:
        return sorted([THIS_COMPUTER, *self._phones.ready], key=lambda serial: serial != self._phones.chosen)

    def run_on(self, device: str, job: Callable[[Device], None], failed: Callable[[Exception], None]) -> None:
        def refuse(message: str) -> None:
            failed(UserError(message))

        if device in (THIS_COMPUTER, self._deployer.serial):
            station = self._workspace.local if device == THIS_COMPUTER else self._deployer.station
            station.borrow("", lambda opened, progress: job(opened), None, refuse, quiet=True)
            return
        address = self._phones.address

        def on_another_phone(progress: Progress) -> None:
            with PhoneDevice(Server(address).phone(device), progress=progress) as phone:
                job(phone)

        thread = self._threads.setdefault(device, threads("another phone"))
        self._workspace.jobs.start("", on_another_phone, None, refuse, quiet=True, on=thread)

    def apply_settings(self, settings: Settings) -> None:
        self._workspace.change_settings("Apply the settings", **vars(settings))

    def edit_project(self, title: str, project: Project) -> None:
        self._workspace.edit(title, project)

    def open_project(self, path: Path, deploy_to: str | None = None) -> None:
        def deploy() -> None:
            if deploy_to in self._phones.known:
                self._phones.choose(deploy_to)
            self._deployer.deploy()

        self._documents.open(Source(path), deploy if deploy_to else None)
