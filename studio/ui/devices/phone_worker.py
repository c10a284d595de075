"""The half of the phone's station that runs on the phone's thread."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from device.android.telemetry import Poller, Sample, Telemetry
from device.errors import UserError
from device.interface import Device
from device.navigation import Navigation
from device.progress import Progress
from studio.cameras.model import Camera
from studio.deploy import Deployment, Update
from studio.render.renderer import Renderer
from studio.ui.pictures import Picture
from studio.ui.worker import Load, Worker

POLL_S = 0.03
NOT_DEPLOYED = "The scene is not on that phone. Press Deploy first, or choose This computer."
Command = Callable[[Deployment], object]


class PhoneWorker(Worker):
    """The UI thread may replace `connect` and `viewpoint`, whose values are immutable."""

    def __init__(self, report_telemetry: Callable[[str, Sample], None]) -> None:
        super().__init__(self._open_phone)
        self.connect: Callable[[Progress], Deployment] | None = None
        self.viewpoint: tuple[Camera, Navigation] | None = None
        """What a scene starts with on the phone."""
        self._report_telemetry = report_telemetry
        self._deployment: Deployment | None = None
        self._deployed: Load | None = None
        self._telemetry = ExitStack()
        self._polled_pid: int | None = None

    def hold(self, load: Load, progress: Progress) -> Renderer:
        return self._live(load, progress).renderer

    def prepare(self, load: Load, progress: Progress) -> str:
        return self.hold(load, progress).device.name

    def poll(self, load: Load, commands: list[Command], progress: Progress) -> tuple[Update, Picture | None]:
        """What has happened on the phone, and its mirror if that has changed."""
        deployment = self._live(load, progress)
        for command in commands:
            command(deployment)
        update, phone = deployment.poll(POLL_S), deployment.phone
        if phone.pid != self._polled_pid:  # A player that was started again is another process.
            self._telemetry.close()
            self._polled_pid = phone.pid
            report = partial(self._report_telemetry, phone.name)
            self._telemetry.enter_context(Poller(Telemetry(phone.shell, phone.pid), report))
        if update.mirror is None or update.mirror_camera is None:
            return update, None
        camera = update.mirror_camera.scaled_to(update.mirror.shape[1], update.mirror.shape[0])
        return update, Picture.of(update.mirror, camera, phone.name)

    def release(self) -> None:
        deployment, self._deployment = self._deployment, None
        self._device = self._held = self._deployed = self._polled_pid = None
        self._telemetry.close()
        if deployment:
            deployment.close()

    def _open_phone(self, progress: Progress) -> Device:
        if self.connect is None:
            raise UserError(NOT_DEPLOYED)
        self._deployment = self.connect(progress)
        return self._deployment.phone

    def _live(self, load: Load, progress: Progress) -> Deployment:
        if self._held != load:
            self.lend(progress)
            deployment, deployed, self._deployed = self._deployment, self._deployed, None
            assert deployment is not None and self.viewpoint is not None
            if deployed is None or deployed.scene is not load.scene:
                camera, navigation = self.viewpoint
                deployment.show(load.scene, camera, load.settings, navigation, progress)
            elif deployed.settings != load.settings:
                deployment.configure(load.settings, progress)
            else:
                deployment.restore()
            self._held = self._deployed = load
        assert self._deployment is not None
        return self._deployment
