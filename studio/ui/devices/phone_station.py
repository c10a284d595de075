"""The station of a phone. It deploys instead of loading, and streams the mirror whenever it is idle."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal

from device.errors import UserError
from device.progress import Progress
from studio.cameras.model import Camera
from studio.deploy import Deployment
from studio.ui.devices.phone_worker import NOT_DEPLOYED, Command, PhoneWorker
from studio.ui.jobs import Jobs
from studio.ui.station import Station
from studio.ui.worker import Load


class PhoneStation(Station):
    loading = "Deploying"
    unloaded = NOT_DEPLOYED
    updated = Signal(object, object)  # Update, and its mirror as a Picture or None
    sampled = Signal(str, object)  # the device's name, its telemetry
    broke = Signal(object)  # the exception behind `problem`

    def __init__(self, jobs: Jobs) -> None:
        self.worker = PhoneWorker(lambda *sample: jobs.post(partial(self.sampled.emit, *sample)))
        super().__init__(jobs, self.worker, "the phone")
        self._outbox: dict[object, Command] = {}

    def deploy(self, connect: Callable[[Progress], Deployment], load: Load) -> None:
        self.unload()
        self.worker.connect, self.steps, self._outbox = connect, [], {}
        self.show(load)

    def pause(self) -> None:
        """Keep streaming the last scene, while there is none to work on."""
        self.load = None

    def after[T](self, title: str, work: Callable[[Progress], T], done: Callable[[T], object]) -> None:
        """Start a job that needs no deployment, once all that is queued for the phone has run."""
        self._jobs.start(title, work, done, on=self._thread)

    def send(self, command: Command, replacing: str | None = None) -> None:
        """Commands reach the phone in order, except that of those with one name only the newest does."""
        if self._shown and not self.problem:
            self._outbox[replacing or object()] = command

    def _idle(self, load: Load, camera: Camera | None) -> None:
        commands, self._outbox = list(self._outbox.values()), {}
        self._start("", partial(self.worker.poll, load, commands), lambda result: self.updated.emit(*result))

    def _start[T](self, title: str, work: Callable[[Progress], T], done: Callable[[T], object]) -> None:
        """Also passes on the steps of a deployment, and the error itself of any work that fails."""
        load, steps = self._shown, set()

        def watched(progress: Progress) -> T:
            def stepping(step: str, fraction: float) -> None:
                progress(step, fraction)
                if title and step not in steps:
                    steps.add(step)
                    self._jobs.post(partial(self._note_step, step))

            try:
                return work(stepping)
            except UserError as error:
                self._jobs.post(partial(self._note_error, load, error))
                raise

        super()._start(title, watched, done)

    def _note_step(self, step: str) -> None:
        if step not in self.steps:
            self.steps.append(step)
            self.changed.emit()

    def _note_error(self, load: Load | None, error: UserError) -> None:
        if load is self._shown:
            self.broke.emit(error)
