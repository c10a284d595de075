"""Work that runs off the UI thread, shows its progress and can be cancelled."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from device.errors import EXPECTED, Cancelled, describe
from device.priority import give_way
from device.progress import Progress

HOLD_MS, LONGEST_HOLD_S = 20, 0.25


def threads(name: str, count: int = 1) -> ThreadPoolExecutor:
    """They give way to the UI thread, and so do those that they start, such as a software driver's."""
    return ThreadPoolExecutor(count, name, give_way)


def _without_frames(error: BaseException) -> BaseException:
    """Frames hold scenes, in cycles that only a rare full collection frees. Raising it would add more."""
    error.__cause__ = error.__context__ = None
    return error.with_traceback(None)


@dataclass(eq=False)
class Job:
    """Its worker writes `step` and `fraction`; whoever shows them reads them when it likes."""

    title: str
    key: str | None = None
    quiet: bool = False
    step: str = ""
    fraction: float | None = None
    cancelled: bool = False

    def cancel(self) -> None:
        """Stop at the next report of progress. Neither `done` nor `failed` is called afterwards."""
        self.cancelled = True

    def progress(self, step: str, fraction: float) -> None:
        if self.cancelled:
            raise Cancelled
        self.step, self.fraction = step, fraction


class Lane(Executor):
    """Calls for a single thread, which a long job on that thread may let pass it."""

    def __init__(self, thread: Executor) -> None:
        self.needs: object = None
        """What the next call must find in place to pass a job."""
        self._thread = thread
        self._waiting: deque[tuple[object, Future[Any], Callable[[], object]]] = deque()

    def submit[T](self, call: Callable[..., T], /, *args: Any, **keywords: Any) -> Future[T]:
        future: Future[T] = Future()
        self._waiting.append((self.needs, future, partial(call, *args, **keywords)))
        self.needs = None  # It may hold a whole scene.
        self._thread.submit(self._run_unless_done, future)
        return future

    def run_waiting(self, in_place: object) -> None:
        """From the thread."""
        if self._waiting and self._waiting[0][0] == in_place:
            self._run_unless_done(self._waiting[0][1])

    def _run_unless_done(self, future: Future[Any]) -> None:
        if not future.done():
            _, _, call = self._waiting.popleft()
            try:
                future.set_result(call())
            except Exception as error:
                future.set_exception(error)


class Jobs(QObject):
    """Starts jobs from the UI thread, and hands their results back on it."""

    changed = Signal()
    """A job that is not quiet began or ended."""
    failed = Signal(str)
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.running: list[Job] = []
        self._closed = False
        self._pool = threads("background", 4)
        self._free = threading.Event()
        self._free.set()
        self._held = QTimer(self, singleShot=True, interval=HOLD_MS)
        self._held.timeout.connect(self._free.set)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def start[T](
        self,
        title: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[str], object] | None = None,
        *,
        ended: Callable[[], object] | None = None,
        key: str | None = None,
        quiet: bool = False,
        on: Executor | None = None,
    ) -> Job:
        """Run `work` on a background thread, or `on` a device's own.

        `failed` takes the message in place of the window's banner. `ended` is called last, however
        the job went. A job cancels the earlier ones with its `key`. A `quiet` one shows no progress.
        """
        job = Job(title, key, quiet)
        if self._closed:
            return job
        if key is not None:
            self.cancel(key)

        def run() -> T | BaseException:
            self._free.wait(LONGEST_HOLD_S)  # The UI thread may itself be waiting for this job.
            try:
                if job.cancelled:
                    raise Cancelled
                return work(job.progress)
            except (Cancelled, *EXPECTED) as error:
                return _without_frames(error)

        self.running.append(job)
        future = (on or self._pool).submit(run)
        future.add_done_callback(lambda ran: self.post(partial(self._end, job, ran, done, failed, ended)))
        if not quiet:
            self.changed.emit()
        return job

    @contextmanager
    def held(self) -> Iterator[None]:
        """For a change that reaches every panel: no job begins until it has been made and painted.

        Beside busy threads the UI thread takes three times as long, as it keeps waiting for the GIL.
        """
        self._free.clear()
        try:
            yield
        finally:
            if not self._held.isActive():  # A stream of changes must not hold work back for ever.
                self._held.start()

    def post(self, call: Callable[[], object]) -> None:
        """From any thread: make the call on the UI thread."""
        if not self._closed:
            self._posted.emit(call)

    def cancel(self, key: str) -> None:
        for job in self.running:
            if job.key == key:
                job.cancel()

    def is_running(self, key: str) -> bool:
        return any(job.key == key and not job.cancelled for job in self.running)

    def close(self) -> None:
        self._closed = True
        for job in self.running:
            job.cancel()
        self._pool.shutdown()

    def _call(self, call: Callable[[], object]) -> None:
        if not self._closed:
            call()

    def _end(
        self,
        job: Job,
        future: Future[Any],
        done: Callable[[Any], object] | None,
        failed: Callable[[str], object] | None,
        ended: Callable[[], object] | None,
    ) -> None:
        self.running.remove(job)
        outcome = future.exception() or future.result()
        try:
            if not isinstance(outcome, BaseException):
                if done and not job.cancelled:
                    done(outcome)
            elif isinstance(outcome, EXPECTED):
                if not job.cancelled:
                    (failed or self.failed.emit)(describe(outcome))
            elif not isinstance(outcome, Cancelled):
                raise outcome
        finally:
            if ended:
                ended()
            if not job.quiet:
                self.changed.emit()
