"""A phone as a `Device`, and its live view."""

import struct
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace

from device import wire_messages as m
from device.android.adb import Adb
from device.android.link import Link, PlayerError
from device.android.live import LiveNews, live_news, memory_of, timing_of
from device.android.session import Session
from device.check import check_plan
from device.errors import Cancelled, DeviceError
from device.frame_block import FrameBlock
from device.interface import Device, Memory, Timing
from device.limits import Feature, Limits
from device.navigation import Navigation, Touch
from device.plan import Blob, Plan
from device.progress import Progress, silent
from device.wire import Record
from device.wire_plan import EncodedPlan, blobs_of, encode_deployment, name_of

UPLOADING, LOADING = "Uploading", "Compiling shaders"


class PhoneDevice(Device):
    """Runs plans in the phone's player: the app if `app` is set, else the one running or a headless one.

    A lost link is made again by itself, and `notes` says so. `PhoneBusy` is raised while somebody else has
    the phone, unless `take_over` is set.
    """

    def __init__(
        self, adb: Adb, app: bool = False, take_over: bool = False, progress: Progress = silent
    ) -> None:
        self.adb, self.shell = adb, adb.shell
        self._plan: EncodedPlan | None = None
        self._last_run: m.Run | None = None
        self._standing: dict[type[Record], Record] = {}  # the live view's messages, for a new link
        self._serial, self._paused, self._closed = 0, False, False
        self._session = Session(adb, app, take_over, self._restore, progress)
        self.notes = self._session.notes
        """What the user should know, oldest first. Whoever shows them removes them."""
        try:
            found, _ = self._session.call(lambda link: link.ask(m.Describe(), m.Description), progress)
        except BaseException:
            self.close()
            raise
        self.name, self.driver_version = f"{adb.name}: {found.gpu}", found.driver_version
        self.limits = Limits(**{**asdict(found.limits), "features": Feature(found.limits.features)})

    @property
    def pid(self) -> int:
        """Changes if the player has to be started again."""
        return self._session.link.welcome.pid

    @property
    def on_screen(self) -> bool:
        return self._session.link.welcome.is_app

    @property
    def bytes_sent(self) -> int:
        return self._session.bytes_sent

    @property
    def bytes_received(self) -> int:
        """On the present link."""
        return self._session.link.bytes_received

    def load(self, plan: Plan, progress: Progress = silent) -> None:
        """Ends the live view. Only the contents that the phone's store lacks are sent."""
        if self._closed:
            raise DeviceError(f"{self.name} has been closed.")
        plan = replace(plan, limits=self.limits.within(plan.limits))
        check_plan(plan)
        encoded = EncodedPlan(plan)
        self._plan = self._last_run = None
        self._standing.pop(m.Look, None)
        self._session.call(lambda link: _load(link, encoded, progress), progress)
        self._plan = encoded

    def run(self, block: FrameBlock, lists: Sequence[str], profile: bool = True) -> Timing:
        """Pauses the live view until the next `poll`."""
        return self.run_each([block], lists, profile)[0]

    def run_each(
        self, blocks: Sequence[FrameBlock], lists: Sequence[str], profile: bool = True
    ) -> list[Timing]:
        """Back to back, so that the GPU does not idle and clock down during the link's round trips."""
        plan = self._loaded()
        if not 0 < len(lists) <= m.MAX_RUN_LISTS or not set(lists) <= set(plan.lists):
            raise DeviceError(
                f"{list(lists)} is not 1 to {m.MAX_RUN_LISTS} of the plan's lists, {plan.lists}."
            )
        indices = (*map(plan.lists.index, lists), *[0] * (m.MAX_RUN_LISTS - len(lists)))
        runs = [m.Run(block.pack(), profile, len(lists), indices) for block in blocks]
        self._paused, self._last_run = True, None
        costs = self._session.call(lambda link: link.ask_each(runs, m.Cost))
        self._last_run = runs[-1] if runs else None
        return [timing_of(cost, plan, tuple(lists)) for cost, _ in costs]

    def read(self, buffer: str) -> bytes:
        plan = self._loaded()
        if buffer not in plan.resources:
            raise DeviceError(f"The plan has no buffer {buffer!r}. It has {', '.join(plan.resources)}.")
        self._paused = True
        return self._session.call(lambda link: _read(link, plan.resources.index(buffer)))

    def memory(self) -> Memory:
        return memory_of(*self._session.call(lambda link: link.ask(m.Weigh(), m.Weight)), self._plan)

    def close(self) -> None:
        """A headless player ends. The app goes on showing its stored deployment."""
        if not self._closed:
            self._closed, self._plan = True, None
            self._session.close()

    def keep(self, plans: Sequence[Plan], progress: Progress = silent) -> None:
        """Store these as what the phone shows by itself: the first whose shaders work there."""
        plans = [replace(plan, limits=self.limits.within(plan.limits)) for plan in plans]
        deployment = Blob(memoryview(encode_deployment(plans)))

        def store(link: Link) -> None:
            _upload(link, [*blobs_of(plans), deployment], progress)
            link.ask(m.Keep(name_of(deployment)), m.Done)

        self._session.call(store, progress)

    def look(self, block: FrameBlock) -> None:
        """Start the live view of the loaded plan, or move its camera."""
        self._loaded()
        self._serial += 1
        self._stand(m.Look(block.pack(), self._serial))

    def navigate(self, navigation: Navigation) -> None:
        self._stand(m.Navigate(navigation.pack()))

    def stream(self, wanted: m.Stream) -> None:
        self._stand(wanted)

    def touch(self, touch: Touch) -> None:
        self._tell(m.Finger(touch.pack()))

    def poll(self, timeout: float = 0.05) -> LiveNews:
        """What the live view has sent since the last call. Waits up to `timeout` seconds for something."""
        if self._closed:
            raise DeviceError(f"{self.name} has been closed.")
        self._last_run = None
        if not self._session.mend():
            time.sleep(max(timeout, 0.1))
            return LiveNews()
        if self._paused:
            self._paused = False
            self._tell(m.Resume())
        link = self._session.link
        news = link.news(timeout)
        failed, _ = news.newest.get(m.LiveFailure, (None, b""))
        if isinstance(failed, m.LiveFailure):
            self._standing.pop(m.Look, None)
            raise PlayerError(failed.failure)
        if not self._plan or m.Look not in self._standing:
            return LiveNews()  # of a scene that the app was showing before we came
        live = live_news(news, self._plan, link.clock_offset, self._serial)
        if live.moved:
            looked = self._standing[m.Look]
            assert isinstance(looked, m.Look)
            top_scale = m.unpack_block(looked.block).render_size
            self._standing[m.Look] = m.Look(replace(live.moved, render_size=top_scale).pack(), self._serial)
        return live

    def _loaded(self) -> EncodedPlan:
        if self._plan is None:
            raise DeviceError(f"No scene is loaded on {self.name}. Deploy one first.")
        return self._plan

    def _stand(self, message: Record) -> None:
        self._standing[type(message)] = message
        self._tell(message)

    def _tell(self, message: Record) -> None:
        with suppress(DeviceError):  # the next poll or request finds the lost link
            self._session.link.send(message)

    def _restore(self, link: Link) -> None:
        if self._plan:
            _load(link, self._plan, silent)
        if self._last_run:  # so that a read finds what that run left
            link.ask(self._last_run, m.Cost)
        for message in self._standing.values():
            link.send(message)


def _upload(link: Link, offered: Sequence[Blob], progress: Progress) -> None:
    _, lacking = link.ask(m.Offer(), m.Done, b"".join(name_of(blob).pack() for blob in offered))
    blobs = [offered[index] for (index,) in struct.iter_unpack("<I", lacking)]
    sent, total = 0, sum(blob.data.nbytes for blob in blobs)
    for blob in blobs:
        data = blob.data.cast("B")
        for offset in range(0, len(data), m.CHUNK_BYTES):
            try:
                progress(UPLOADING, (sent + offset) / total)
            except Cancelled:
                link.ask(m.Weigh(), m.Weight)  # any request makes the player drop the part that it has
                raise
            link.send(m.Chunk(blob.digest, offset, len(data)), data[offset : offset + m.CHUNK_BYTES])
        link.answer(m.Done)
        sent += len(data)


def _load(link: Link, plan: EncodedPlan, progress: Progress) -> None:
    itself = Blob(memoryview(plan.data))
    _upload(link, [*blobs_of([plan.plan]), itself], progress)
    progress(LOADING, 0)
    link.ask(m.Load(name_of(itself)), m.Done)
    link.news(0)  # the last plan's


def _read(link: Link, resource: int) -> bytes:
    contents, first = link.ask(m.Read(resource, 0), m.Contents)
    reads = [m.Read(resource, offset) for offset in range(m.CHUNK_BYTES, contents.total, m.CHUNK_BYTES)]
    return b"".join([first, *(piece for _, piece in link.ask_each(reads, m.Contents))])
