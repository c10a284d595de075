"""One device, the thread that owns it, and the renderer that the window keeps loaded on it."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from device.errors import UserError
from device.interface import Device
from device.progress import Progress
from studio.cameras.model import Camera
from studio.ui.jobs import Job, Jobs, Lane, threads
from studio.ui.pictures import Measurement, Picture
from studio.ui.worker import Load, Worker
lazy from studio.measure.score_files import write_image
lazy from studio.render.renderer import Renderer

QUICK_MS = 60
"""A frame that would take longer is drawn smaller first."""
SLOW_MS = 200
"""Where even a draft takes longer, none is drawn: the device waits for the camera to rest."""
SETTLE_MS = 250
"""How long the camera must rest before a draft is replaced."""
SHRINKS = (1, 2, 3, 4, 6)
SMALLEST_DRAFT = 96


class Station(QObject):
    """Methods are called on the UI thread, and hand the work to `worker` on the device's.

    One piece of the window's own work is queued at a time, so the newest load and the newest camera win.
    """

    loading = "Loading the scene"
    unloaded = "There is no scene to work on yet. Open one, or wait for it."
    changed = Signal()
    """`name`, `problem` or `ready` changed."""
    drawn = Signal(object)  # Picture
    measured = Signal(object)  # Measurement
    memory_read = Signal(str, object)  # the device's name, Memory

    def __init__(self, jobs: Jobs, worker: Worker, place: str) -> None:
        super().__init__(jobs)
        self.place = place
        self.name = ""
        self.problem = ""
        """Why nothing is drawn. It lasts until the next `show` or `retry`."""
        self.slow = False
        """Even a draft takes too long."""
        self.steps: list[str] = []
        """Of a load that has several worth showing. The last is under way."""
        self.load: Load | None = None
        """What `run` works on."""
        self._jobs = jobs
        self._worker = worker
        self._thread = threads(place)
        self._lane = Lane(self._thread)
        self._shown: Load | None = None
        self._loaded: Load | None = None
        self._camera: Camera | None = None
        self._due: str | None = None
        self._ms_per_pixel = 0.0
        self._profiling = self._drawing = False
        self._own_job: Job | None = None
        self._settle = QTimer(self, singleShot=True)
        self._settle.timeout.connect(self._refine)
        worker.report_memory = lambda *read: jobs.post(partial(self.memory_read.emit, *read))

    @property
    def ready(self) -> bool:
        return self._shown is not None and self._loaded == self._shown and not self.problem

    @property
    def settled(self) -> bool:
        """No other picture will come of this load and this camera."""
        if self.problem or self._shown is None:
            return True
        return self.ready and not (self._due or self._drawing or self._settle.isActive())

    def show(self, load: Load | None, instead: Load | None = None) -> None:
        """Keep `load` for work, and draw it, or `instead` if there is one."""
        self.load = load
        if (instead or load) != self._shown:
            if self._own_job and (self._drawing or not self.ready):
                self._own_job.cancel()
            self._shown = instead or load
            self.retry()

    def unload(self) -> None:
        """Give the device up, until the next `show`."""
        self.show(None)
        self._loaded = None
        self._thread.submit(self._worker.release)

    def retry(self) -> None:
        self.problem = ""
        self.draw(self._camera)
        self.changed.emit()

    def draw(self, camera: Camera | None, at_rest: bool = False) -> None:
        """At once or, if `at_rest`, when no other camera has followed for a moment."""
        at_rest |= self.slow
        self._camera = camera
        self._due = "quick" if camera and not at_rest else None
        self._settle.stop()
        if camera and at_rest:
            self._settle.start(SETTLE_MS)
        self._advance()

    def set_profiling(self, on: bool) -> None:
        """Keep timing frames while the view is still."""
        self._profiling = on
        self._advance()

    def run[T](
        self,
        title: str,
        work: Callable[[Renderer, Progress], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[str], object] | None = None,
        yields: bool = False,
        **options: Any,
    ) -> Job:
        """Start a job on the device's thread, with the renderer of the project as it is now.

        A job that `yields` reports progress only between frames, and the view is drawn at those times.
        """
        load = self.load

        def with_renderer(progress: Progress) -> T:
            if load is None:
                raise UserError(self.unloaded)
            renderer = self._worker.hold(load, progress)

            def between_frames(step: str, fraction: float) -> None:
                progress(step, fraction)
                if renderer.settings == load.settings:
                    self._lane.run_waiting(load)

            return work(renderer, between_frames if yields else progress)

        return self._jobs.start(title, with_renderer, done, failed, on=self._thread, **options)

    def borrow[T](
        self,
        title: str,
        work: Callable[[Device, Progress], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[str], object] | None = None,
        **options: Any,
    ) -> Job:
        """Like `run`, for work that loads plans of its own. The window's is loaded again afterwards."""

        def with_device(progress: Progress) -> T:
            return work(self._worker.lend(progress), progress)

        def reload() -> None:
            self._loaded = None
            self.draw(self._camera)

        return self._jobs.start(title, with_device, done, failed, ended=reload, on=self._thread, **options)

    def save_picture(self, camera: Camera, path: Path, tell: Callable[[str], object]) -> None:
        self.run(
            f"Saving {path.name}",
            lambda renderer, progress: write_image(renderer.render(camera).pixels, path),
            lambda _: tell(f"Saved {path}"),
        )

    def close(self) -> None:
        """Wait for the thread. Its jobs must have been cancelled."""
        self._settle.stop()
        self._thread.submit(self._worker.release)
        self._thread.shutdown()

    def _advance(self) -> None:
        load, camera = self._shown, self._camera
        if self._own_job or self.problem or load is None:
            return
        if self._loaded != load:
            self._loaded = None  # so that the worker lets go of the old scene last, and frees it
            work = partial(self._worker.prepare, load)
            self._start(self.loading, work, partial(self._on_loaded, load))
        elif camera and self._due:
            shrink = self._shrink(camera) if self._due == "quick" else 1
            self._due, self._drawing = None, True
            self._start("", partial(self._worker.draw, load, camera, shrink), self._on_drawn)
        else:
            self._idle(load, camera)

    def _idle(self, load: Load, camera: Camera | None) -> None:
        if camera and self._profiling and not self._settle.isActive():
            self._start("", partial(self._worker.time, load, camera), self._on_timed)

    def _start[T](self, title: str, work: Callable[[Progress], T], done: Callable[[T], object]) -> None:
        ended = partial(self._on_ended, self._shown)
        self._lane.needs = self._shown
        self._own_job = self._jobs.start(
            title,
            work,
            done,
            partial(self._on_failed, self._shown),
            ended=ended,
            quiet=not title,
            on=self._lane,
        )

    def _shrink(self, camera: Camera) -> int:
        cost = self._ms_per_pixel * camera.width * camera.height
        usable = [k for k in SHRINKS if k == 1 or max(camera.width, camera.height) >= k * SMALLEST_DRAFT]
        return next((k for k in usable if cost <= QUICK_MS * k * k), usable[-1])

    def _refine(self) -> None:
        self._due = "whole"
        self._advance()

    def _on_loaded(self, load: Load, name: str) -> None:
        self._loaded, self.name = load, name
        self.changed.emit()

    def _on_drawn(self, picture: Picture) -> None:
        assert picture.timing is not None
        cost = picture.timing.gpu_ms or picture.timing.frame_ms
        self._ms_per_pixel, self._drawing = cost / (picture.camera.width * picture.camera.height), False
        self.slow = cost > SLOW_MS * (1 if picture.draft or self.slow else 4)
        if self.slow and self._due == "quick":
            self.draw(self._camera)
        elif picture.draft and not self._due:
            self._settle.start(0 if self._camera and self._shrink(self._camera) == 1 else SETTLE_MS)
        self.drawn.emit(picture)
        if not picture.draft:
            self.measured.emit(Measurement(self.name, picture.timing, picture.camera, time.monotonic()))

    def _on_timed(self, measurements: list[Measurement]) -> None:
        for measurement in measurements:
            self.measured.emit(measurement)

    def _on_failed(self, load: Load | None, message: str) -> None:
        if load is self._shown:
            self.problem, self._loaded = message, None
            self._thread.submit(
                self._worker.release
            )  # A lost device works again only when it is opened anew.
            self.changed.emit()

    def _on_ended(self, load: Load | None) -> None:
        job, self._own_job, self._drawing = self._own_job, None, False
        if job and job.cancelled and load is self._shown:
            self._on_failed(load, f"{self.loading} was cancelled.")
        self._advance()
