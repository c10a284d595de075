"""Deploy, and everything that then passes between the phone and the window."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from device.android.adb import Server
from device.android.link import LinkLost, PhoneBusy
from device.errors import UserError
from device.navigation import Touch
from device.progress import Progress
from studio.cameras.model import Camera
from studio.deploy import Deployment, Update, remove_from_phone
from studio.ui.devices.phone_station import PhoneStation
from studio.ui.devices.phones import Phones
from studio.ui.phone.panel import PhonePanel
from studio.ui.pictures import Measurement, Picture
from studio.ui.profile.panel import ProfilePanel
from studio.ui.stage.comparison import PHONE, Comparison
from studio.ui.workspace import Notice

KEY = "phone"


class Deployer(QObject):
    changed = Signal()
    measured = Signal(object)
    """The newest of the phone's live frames, as a Measurement."""

    def __init__(
        self, comparison: Comparison, phones: Phones, panel: PhonePanel, profile: ProfilePanel
    ) -> None:
        super().__init__(comparison)
        self.serial: str | None = None
        """Of the phone that is deployed to."""
        self._comparison, self._workspace = comparison, comparison.workspace
        self._phones, self._panel, self._profile = phones, panel, profile
        self._from_phone: Camera | None = None
        self._screen: Camera | None = None
        self._was_ready, self._count = False, 0
        self.station = station = PhoneStation(self._workspace.jobs)
        self._workspace.attach(station, measured=False)  # Exact pixels are not the phone's live frames.
        comparison.add(PHONE, station)
        station.updated.connect(self._take)
        station.sampled.connect(self._take_telemetry)
        station.broke.connect(self._explain)
        station.changed.connect(self._show)
        phones.changed.connect(self._follow_phones)
        self._workspace.opened.connect(self.disconnect_phone)
        self._workspace.load_changed.connect(self._follow_load)
        self._workspace.camera_changed.connect(self._follow_camera)
        panel.navigation_changed.connect(self._follow_navigation)
        panel.linked_changed.connect(self._follow_camera)
        panel.server_changed.connect(self._change_server)
        panel.take_over_requested.connect(lambda: self.deploy(take_over=True))
        panel.remove_requested.connect(self._remove)
        profile.profiling_toggled.connect(self._stream)

    def deploy(self, take_over: bool = False) -> None:
        workspace, load = self._workspace, self._workspace.load
        workspace.withdrawn.emit(KEY)
        try:
            serial, address = self._phones.target().serial, self._phones.address
            if load is None:
                raise UserError("There is no scene to deploy yet. Open one, or wait for it.")
        except UserError as error:
            workspace.noticed.emit(Notice(str(error), key=KEY))
            return

        def connect(progress: Progress) -> Deployment:
            return Deployment(Server(address).phone(serial), take_over=take_over, progress=progress)

        self.serial, workspace.phone, self._was_ready = serial, self.station, True
        self._keep_viewpoint()
        self.station.deploy(connect, load)
        self._stream()
        self._comparison.mirror = None
        self._comparison.set_live(PHONE, True)
        self._panel.show_busy(None)
        self._phones.choose(serial)

    def disconnect_phone(self) -> None:
        """The app goes on showing the scene."""
        if self.serial:
            self.serial = self._workspace.phone = None
            self._workspace.withdrawn.emit(KEY)
            self.station.unload()
            self._comparison.set_live(PHONE, False)

    def touch(self, touch: Touch) -> None:
        self.station.send(lambda deployment: deployment.touch(touch))

    def save_screenshot(self, path: Path) -> None:
        """The phone's exact pixels, at its screen's size."""
        if self._screen:
            self.station.save_picture(self._screen, path, self._workspace.tell)

    def _take(self, update: Update, mirror: Picture | None) -> None:
        name = self.station.name
        if self.serial is None:
            return
        if mirror:
            self._screen = update.mirror_camera
            self._comparison.show_mirror(mirror)
        for frame in update.frames:
            self._profile.add_frame(name, frame.timing, frame.camera, frame.at, frame.present_ms)
        if update.frames:
            last = update.frames[-1]
            self.measured.emit(Measurement(name, last.timing, last.camera, last.at))
            self._panel.show_screen(last.screen_fps, last.refresh_hz, last.scale)
        if update.memory:
            self._workspace.memory_read.emit(name, update.memory)
        if update.camera and self._panel.linked:
            self._from_phone = update.camera
            self._workspace.look(update.camera)
            self._from_phone = None
        for note in update.notes:
            self._note(note)

    def _take_telemetry(self, device: str, sample: dict[str, float | str]) -> None:
        self._panel.show_telemetry(sample)
        self._profile.add_telemetry(device, sample)

    def _note(self, text: str) -> None:
        self._workspace.noticed.emit(Notice(text, "info", key=KEY))

    def _explain(self, error: UserError) -> None:
        notice = Notice(str(error), "error", "Deploy again", self.deploy, KEY)
        if isinstance(error, PhoneBusy):
            self._panel.show_busy(error.user)
            notice = Notice(str(error), "warning", "Take it over", partial(self.deploy, True), KEY)
        elif isinstance(error, LinkLost) and error.crash_log:
            self._panel.show_crash(error.crash_log)
        self._workspace.noticed.emit(notice)

    def _remove(self) -> None:
        try:
            serial, address = self.serial or self._phones.target().serial, self._phones.address
        except UserError as error:
            self._workspace.warn(str(error))
            return
        self.disconnect_phone()
        self.station.after(
            "Removing Splatscope from the phone",
            lambda progress: remove_from_phone(Server(address).phone(serial)),
            lambda _: self._workspace.tell("Everything that Splatscope put on the phone is gone."),
        )

    def _change_server(self, address: str | None) -> None:
        self.disconnect_phone()
        self._phones.watch(address)

    def _stream(self) -> None:
        on = self._profile.profiling
        self.station.send(lambda deployment: deployment.stream(continuous=on), "stream")

    def _keep_viewpoint(self) -> None:
        if camera := self._workspace.camera:
            self.station.worker.viewpoint = (camera, self._panel.navigation)

    def _follow_camera(self) -> None:
        camera = self._workspace.camera
        if self.serial and camera and self._panel.linked:
            self._keep_viewpoint()
            if camera is not self._from_phone:
                self.station.send(lambda deployment: deployment.look(camera), "look")

    def _follow_navigation(self) -> None:
        navigation = self._panel.navigation
        self._keep_viewpoint()
        self.station.send(lambda deployment: deployment.navigate(navigation), "navigation")

    def _follow_load(self) -> None:
        if self.serial and (load := self._workspace.load):
            self.station.show(load)
        else:
            self.station.pause()

    def _follow_phones(self) -> None:
        """A phone that was lost and is back gets the scene again."""
        ready = self.serial in self._phones.ready
        if ready and not self._was_ready and self.station.problem:
            self._phones.chosen = str(self.serial)
            self.deploy()
        elif self.serial is None and len(self._phones.ready) > self._count:
            self._workspace.tell("A phone is ready. Press Deploy to put the scene on it.")
        self._was_ready, self._count = ready, len(self._phones.ready)
        self._show()

    def _show(self) -> None:
        phones = self._phones
        serial = self.serial or (
            phones.chosen if phones.chosen in phones.known else next(iter(phones.ready), None)
        )
        name = phones.known[serial].name if serial in phones.known else self.station.name
        self._panel.show_phone(serial, name if serial else "", bool(self.serial) and self.station.ready)
        self.changed.emit()
