"""The station of a phone. It deploys instead of loading, and streams the mirror whenever it is idle."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal

from device.errors import UserError
from device.interface import Device
from device.navigation import Navigation
from device.progress import Progress
from studio.cameras.model import Camera
from studio.ui.jobs import Jobs
from studio.ui.pictures import Picture
from studio.ui.station import Load, Station, T

if TYPE_CHECKING:
    from studio.deploy import Deployment, Update
    from studio.render.renderer import Renderer

POLL_S = 0.03
Command = Callable[["Deployment"], object]


class PhoneStation(Station):
    unloaded = "The scene is not on that phone. Press Deploy first, or choose This computer."
    updated = Signal(object, object)  # Update, and its mirror as a Picture or None
    sampled = Signal(str, object)  # the device's name, its telemetry
    broke = Signal(object)  # the exception behind `problem`

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs, self._open_phone, "the phone")
        self.viewpoint: tuple[Camera, Navigation] | None = None
        """What a scene starts with on the phone."""
        self._outbox: dict[object, Command] = {}
        self._connect: Callable[[Progress], Deployment] | None = None
        # The device's thread alone touches these.
        self._deployment: Deployment | None = None
        self._deployed: Load | None = None
        self._telemetry = ExitStack()
        self._polled_pid: int | None = None

    def deploy(self, connect: Callable[[Progress], Deployment], load: Load) -> None:
        self.unload()
        self._connect, self.steps, self._outbox = connect, [], {}
        self.show(load)

    def pause(self) -> None:
        """Keep streaming the last scene, while there is none to work on."""
        self.load = None

    def after(self, title: str, work: Callable[[Progress], T], done: Callable[[T], object]) -> None:
        """Start a job that needs no deployment, once all that is queued for the phone has run."""
        self._jobs.start(title, work, done, on=self._thread)

    def send(self, command: Command, replacing: str | None = None) -> None:
        """Commands reach the phone in order, except that of those with one name only the newest does."""
        if self._shown and not self.problem:
            self._outbox[replacing or object()] = command

    def _load_title(self) -> str:
        return "Deploying"

    def _idle(self, load: Load, camera: Camera | None) -> None:
        commands, self._outbox = list(self._outbox.values()), {}
        self._start("", partial(self._poll, load, commands), lambda result: self.updated.emit(*result))

    def _note_step(self, step: str) -> None:
        if step not in self.steps:
            self.steps.append(step)
            self.changed.emit()

    # The rest runs on the device's thread.

    def _open_phone(self, progress: Progress) -> Device:
        if self._connect is None:
            raise UserError(self.unloaded)
        self._deployment = self._connect(progress)
        return self._deployment.phone

    def _load(self, load: Load, progress: Progress) -> str:
        seen: set[str] = set()

        def stepping(step: str, fraction: float) -> None:
            progress(step, fraction)
            if step not in seen:
                seen.add(step)
                self._jobs.post(partial(self._note_step, step))

        return self._watched(partial(self._hold, load, stepping)).device.name

    def _hold(self, load: Load, progress: Progress) -> Renderer:
        self._opened(progress)
        deployment, deployed, held = self._deployment, self._deployed, self._held
        assert deployment is not None and self.viewpoint is not None
        if held != load:
            self._held = self._deployed = None
            if deployed is None or deployed.scene is not load.scene:
                camera, navigation = self.viewpoint
                deployment.show(load.scene, camera, load.settings, navigation, progress)
            elif deployed.settings != load.settings:
                deployment.configure(load.settings, progress)
            else:
                deployment.restore()
            self._held = self._deployed = load
        return deployment.renderer

    def _poll(self, load: Load, commands: list[Command], progress: Progress) -> tuple[Update, Picture | None]:
        def exchange() -> Update:
            self._hold(load, progress)
            assert self._deployment is not None
            for command in commands:
                command(self._deployment)
            return self._deployment.poll(POLL_S)

        update = self._watched(exchange)
        self._follow_process()
        if update.mirror is None or update.mirror_camera is None:
            return update, None
        camera = update.mirror_camera.scaled_to(update.mirror.shape[1], update.mirror.shape[0])
        return replace(update, mirror=None), Picture.of(update.mirror, camera, self.name)

    def _watched(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except UserError as error:
            self._jobs.post(partial(self.broke.emit, error))
            raise

    def _follow_process(self) -> None:
        """Telemetry is of one process, and a player that was started again is another."""
        from device.android.telemetry import Poller, Telemetry

        assert self._deployment is not None
        phone = self._deployment.phone
        if phone.pid != self._polled_pid:
            self._telemetry.close()
            self._polled_pid = phone.pid

            def report(sample: object) -> None:
                self._jobs.post(partial(self.sampled.emit, phone.name, sample))

            self._telemetry.enter_context(Poller(Telemetry(phone.shell, phone.pid), report))

    def _release(self) -> None:
        deployment, self._deployment = self._deployment, None
        self._device = self._held = self._deployed = self._polled_pid = None
        self._telemetry.close()
        if deployment:
            deployment.close()
