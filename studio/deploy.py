"""Putting a scene on a phone and keeping it live there, for the window and the command line alike.

adbutils is imported only once a phone is named.
"""

import time
from collections.abc import Collection
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from device.errors import Cancelled, DeviceError, UserError
from device.interface import Device
from device.limits import Limits
from device.navigation import Navigation, Touch
from device.plan import Plan
from device.progress import Progress, silent
from device.wire_messages import Stream
from studio.cameras.model import Camera
from studio.deploy_update import Update, update_of
from studio.files import SHADERS
from studio.navigation import scene_navigation
from studio.render import shaders
from studio.render.plan import build_plan, plan_context
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.scene.framing import robust_bounds, up_direction
from studio.scene.model import Scene
lazy from device.android.adb import Adb, Server
lazy from device.android.launch import remove_everything
lazy from device.android.live import LiveNews
lazy from device.android.remote import PhoneDevice
lazy from device.local.executor import LocalDevice
lazy from studio.deploy_trust import Trust, blames_shaders, forget
lazy from studio.render.selftest import name_of

__all__ = ["Deployment", "Update", "open_device", "remove_from_phone"]

_WATCH_S = 0.25
_LOCKED_S = 4.0
_LAST_GOOD = "The phone keeps the last shaders that worked."


def open_device(name: str = "local", progress: Progress = silent) -> Device:
    """This computer, or the phone with this adb serial, limited to the features that it gets right."""
    if name == "local":
        return LocalDevice()
    phone = PhoneDevice(Server().phone(name), progress=progress)
    try:
        phone.limits = Trust(phone).vetted_limits(progress)
    except BaseException:
        phone.close()
        raise
    return phone


def remove_from_phone(adb: Adb, take_over: bool = False) -> None:
    """Everything that we put on it, and what this computer remembers of its self-tests."""
    remove_everything(adb, take_over)
    forget(adb.name)


class Deployment:
    """Connects to the phone's app, or to the headless player if `app` is off or the install is blocked.

    Shaders that are saved in `shader_folder` reach the phone during `poll`. One thread owns a deployment.
    """

    renderer: Renderer
    """From `show` on. It draws exact pixels on the phone between polls."""

    def __init__(
        self,
        adb: Adb,
        take_over: bool = False,
        app: bool = True,
        progress: Progress = silent,
        limits: Limits | None = None,
        shader_folder: Path = SHADERS,
    ) -> None:
        self._folder, self._edited = shader_folder, shaders.compiler(shader_folder)
        self._spirv = shaders.spirv if shader_folder == SHADERS else self._edited
        self._saved, self._watched_at = self._sources(), 0.0
        self._stream = Stream(headless_size=adb.screen_size() or (0, 0))
        self._camera: Camera | None = None
        self._hidden_since: float | None = None
        self.phone = PhoneDevice(adb, app, take_over, progress)
        self._limits = self.phone.limits.within(limits) if limits else self.phone.limits
        self._trust = Trust(self.phone)
        self.phone.stream(self._stream)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """The app goes on showing the scene. A headless player ends."""
        self.phone.close()

    @property
    def settings(self) -> Settings:
        """Those in use: the ones asked for, with the pipeline, sort and variant that the trial chose."""
        return self.renderer.settings

    def show(
        self,
        scene: Scene,
        camera: Camera,
        settings: Settings = Settings(),  # noqa: B008
        navigation: Navigation | None = None,
        progress: Progress = silent,
        pinned: Collection[str] = (),
    ) -> None:
        """Checks the phone if it is new, uploads what it lacks, and starts the live view.

        A trial chooses the pipeline, sort and variant, where they are the default and not in `pinned`.
        """
        self._camera, self._pinned = None, pinned
        self.phone.navigate(navigation or scene_navigation(robust_bounds(scene), up_direction(scene), camera))
        self._apply(scene, camera, settings, progress)

    def configure(self, settings: Settings, progress: Progress = silent) -> None:
        """Other settings, with no second upload unless they pack the scene otherwise."""
        camera, before = self._shown_camera(), self.renderer.settings
        try:
            self._apply(self.renderer.scene, camera, settings, progress)
        except UserError, Cancelled:
            with suppress(UserError):
                self.renderer.configure(before)
                self.look(camera)
            raise

    def restore(self) -> None:
        """Back to the live view, after `phone` has run other plans."""
        camera = self._shown_camera()
        self.phone.load(self.renderer.plan)
        self._go_live(camera, silent)

    def look(self, camera: Camera) -> None:
        self.phone.look(self.renderer.block(camera))
        self._camera = camera

    def navigate(self, navigation: Navigation) -> None:
        self.phone.navigate(navigation)

    def touch(self, touch: Touch) -> None:
        self.phone.touch(touch)

    def stream(self, **changes: Any) -> None:
        """Changes fields of `device.wire_messages.Stream`, such as `continuous` or `mirror_side`."""
        self._stream = replace(self._stream, **changes)
        self.phone.stream(self._stream)

    def poll(self, timeout: float = 0.05) -> Update:
        """What has happened since the last call. It reconnects, and raises `DeviceError` if it cannot."""
        self._reload_shaders()
        try:
            news = self.phone.poll(timeout)
        except DeviceError as error:
            if self._camera is None or not self._condemn(self.renderer.settings, error):
                raise
            self._apply(self.renderer.scene, self._shown_camera(), self._asked, silent)
            news = LiveNews()
        if news.samples and self.phone.on_screen:
            self._mind_the_screen(news.samples[-1].shown)
        update = update_of(news, tuple(self.phone.notes))
        self.phone.notes.clear()
        self._camera = update.camera or self._camera
        return update

    def _shown_camera(self) -> Camera:
        if self._camera is None:
            raise DeviceError(f"No scene is shown on {self.phone.name}. Deploy one first.")
        return self._camera

    def _apply(self, scene: Scene, camera: Camera, settings: Settings, progress: Progress) -> None:
        size = self._stream.headless_size
        on_screen = camera.fitted_to(*size) if all(size) else camera
        while True:
            chosen = self._trust.choose(scene, on_screen, settings, self._limits, self._pinned, progress)
            try:
                if hasattr(self, "renderer") and self.renderer.scene is scene:
                    self.renderer.configure(chosen, progress, self._spirv)
                else:
                    self.renderer = Renderer(self.phone, scene, chosen, self._limits, progress, self._spirv)
                break
            except DeviceError as error:
                if not self._condemn(chosen, error):
                    raise
        self._asked = settings
        self._go_live(camera, progress)

    def _condemn(self, settings: Settings, error: DeviceError) -> bool:
        """True if the product's own shaders were to blame, and there are safer ones to try."""
        if not blames_shaders(error) or settings.variant == "baseline" or self._spirv is not shaders.spirv:
            return False
        return self._trust.condemn(name_of(settings), str(error))

    def _go_live(self, camera: Camera, progress: Progress) -> None:
        """The phone stores the baseline variant too, in case this one ever fails with no desktop there."""
        self.look(camera)
        plans = [self.renderer.plan]
        if self.settings.variant != "baseline" or self._spirv is not shaders.spirv:
            plans.append(self._plan(replace(self.settings, variant="baseline"), shaders.spirv))
        self.phone.keep(plans, progress)

    def _plan(self, settings: Settings, spirv: shaders.Spirv) -> Plan:
        used = self.renderer
        return build_plan(plan_context(used.packed, settings, used.limits, used.context.antialiased, spirv))

    def _sources(self) -> dict[str, int]:
        with suppress(OSError):  # an editor may replace a file while it is looked at
            return {path.name: path.stat().st_mtime_ns for path in self._folder.iterdir() if path.is_file()}
        return {}

    def _reload_shaders(self) -> None:
        if self._camera is None or time.monotonic() - self._watched_at < _WATCH_S:
            return
        self._watched_at, saved = time.monotonic(), self._sources()
        if saved == self._saved:
            return
        self._saved, camera = saved, self._camera
        trying = copy(self.renderer)  # so that a failure leaves the last good plan in the renderer
        try:
            # Compiled first, so that an error does not even interrupt the live view.
            if self._plan(trying.settings, self._edited).pipelines == trying.plan.pipelines:
                return
        except UserError as error:
            self.phone.notes.append(f"{_LAST_GOOD} {error}")
            return
        try:
            trying.configure(trying.settings, spirv=self._edited)
            trying.time(camera)
            self.renderer, self._spirv = trying, self._edited
        except UserError as error:
            self.phone.notes.append(f"{_LAST_GOOD} {error}")
            self.restore()
        else:
            self._go_live(camera, silent)
            self.phone.notes.append("The phone has the edited shaders.")

    def _mind_the_screen(self, shown: bool) -> None:
        if shown:
            self._hidden_since = None
        elif self._hidden_since is None:
            self._hidden_since = time.monotonic()
        elif time.monotonic() - self._hidden_since > _LOCKED_S:
            self._hidden_since = float("inf")
            self.phone.notes.append("The phone is drawing off screen. Unlock it, and open Splatscope on it.")
