"""One connection to a player: the handshake, requests and their answers, and what it sends unasked."""

import getpass
import queue
import select
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from device import wire_messages as m
from device.errors import DeviceError
from device.player.build import build_id
from device.wire import MAGIC, VERSION, Record

SILENCE_S = 10.0
"""The player beats every second, even while it compiles or draws."""
HANDSHAKE_S = 5.0
_MAX_WAITING_SAMPLES = 4096

_ADVICE = {
    m.Problem.MALFORMED: "The phone's player refused a message: {}. Please report this as a bug.",
    m.Problem.NO_VULKAN: "The phone has no usable Vulkan driver: {}. The player needs Vulkan 1.1.",
    m.Problem.STORAGE_FULL: "The phone's storage is full: {}. Free some space on it, or prune the scene.",
    m.Problem.STORAGE: "The phone's storage failed: {}. Run `splatscope deploy --remove`, and deploy again.",
    m.Problem.OUT_OF_MEMORY: (
        "The phone ran out of memory: {}. Close its other apps, prune the scene, or lower its SH degree."
    ),
    m.Problem.DEVICE_LOST: "The phone's GPU gave up: {}. Lower the render scale, or prune the scene.",
    m.Problem.OVER_LIMIT: "This is past the phone's limits: {}. Lower the image size, or prune the scene.",
    m.Problem.BAD_SHADERS: "The phone's driver refused a shader: {}. Try `--variant baseline`.",
    m.Problem.VULKAN: "The phone's Vulkan driver failed: {}. Run `splatscope doctor` for a report.",
}


class PlayerError(DeviceError):
    """The player could not do what was asked, and is still there."""

    def __init__(self, failure: m.Failure) -> None:
        super().__init__(_ADVICE[failure.problem].format(failure.detail))
        self.problem = failure.problem


class PhoneBusy(DeviceError):
    def __init__(self, user: str, taken: bool = False) -> None:
        self.user = "".join(filter(str.isprintable, user))
        state = f"{self.user} has taken the phone over" if taken else f"The phone is in use by {self.user}"
        super().__init__(f"{state}. Wait for it, or take it over (`splatscope deploy --take-over`).")


class LinkLost(DeviceError):
    def __init__(self, message: str, crash_log: str = "") -> None:
        super().__init__(message)
        self.crash_log = crash_log


class PlayerDied(LinkLost):
    """The message ends in its crash log."""

    def __init__(self, message: str, crash_log: str, crashed: bool) -> None:
        super().__init__(message, crash_log)
        self.crashed = crashed
        """By a fault of its own or the driver's. Otherwise it was killed or closed."""


class OtherVersion(DeviceError):
    def __init__(self, welcome: m.Welcome) -> None:
        super().__init__(
            f"The phone runs player {welcome.version} (build {welcome.build.hex()[:8]}), and this computer "
            f"needs {VERSION} (build {build_id().hex()[:8]}). Run `splatscope deploy --remove`, and deploy "
            "again. If that does not help, install Splatscope again."
        )


@dataclass
class News:
    """What the player has sent unasked. Only the newest of each kind is kept, but for the samples."""

    samples: deque[m.Sample] = field(default_factory=lambda: deque(maxlen=_MAX_WAITING_SAMPLES))
    newest: dict[type[Record], tuple[Record, bytes]] = field(default_factory=dict)


class Link:
    """Takes the socket. `session` names this user of the phone from one connection to the next."""

    def __init__(self, connected: socket.socket, session: bytes, take_over: bool = False) -> None:
        self._socket, self._file = connected, connected.makefile("rb")
        self._sending, self._changed, self._beat = threading.Lock(), threading.Condition(), threading.Event()
        self._answers: queue.SimpleQueue[tuple[Record, bytes] | None] = queue.SimpleQueue()
        self._news, self._mirrors, self._heard = News(), 0, time.monotonic()
        self._cause: Callable[[], DeviceError] | None = None
        self.bytes_sent = self.bytes_received = 0
        self.clock_offset = float("inf")
        """This computer's monotonic clock less the phone's, from the sample that came soonest."""
        try:
            self.welcome = self._shake_hands(m.Hello(MAGIC, VERSION, build_id(), session, take_over, _user()))
        except BaseException:
            self._file.close()
            connected.close()
            raise
        connected.settimeout(None)
        self._threads = [threading.Thread(target=run, daemon=True) for run in (self._listen, self._pulse)]
        for thread in self._threads:
            thread.start()

    @property
    def lost(self) -> DeviceError | None:
        """A new error each time. One that was kept would keep its callers' frames, and their scene."""
        return self._cause() if self._cause else None

    def _shake_hands(self, hello: m.Hello) -> m.Welcome:
        self._socket.settimeout(HANDSHAKE_S)
        self.send(hello)
        try:
            welcome, _ = self._receive()
        except (OSError, ValueError) as error:
            raise LinkLost(f"The phone's player did not answer ({error}).") from None
        if not isinstance(welcome, m.Welcome) or welcome.magic != MAGIC:
            raise LinkLost("Something other than the player answered on the phone.")
        if welcome.verdict == m.Verdict.BUSY:
            raise PhoneBusy(welcome.user)
        if welcome.verdict != m.Verdict.ACCEPTED:
            raise OtherVersion(welcome)
        return welcome

    def send(self, message: Record, tail: bytes | memoryview = b"") -> None:
        data = m.encode(message, tail)
        try:
            with self._sending:
                self._socket.sendall(data)
                self.bytes_sent += len(data)
        except OSError as error:
            self._lose(f"The link to the phone broke ({error}).")
        if self.lost:
            raise self.lost

    def ask[R: Record](
        self, message: Record, kind: type[R], tail: bytes | memoryview = b""
    ) -> tuple[R, bytes]:
        self.send(message, tail)
        return self.answer(kind)

    def ask_each[R: Record](self, messages: Sequence[Record], kind: type[R]) -> list[tuple[R, bytes]]:
        """With one round trip for them all."""
        for message in messages:
            self.send(message)
        answers, failures = [], []
        for _ in messages:
            try:
                answers.append(self.answer(kind))
            except PlayerError as failure:  # the later answers still come, and must be taken
                failures.append(failure)
        if failures:
            raise failures[0]
        return answers

    def answer[R: Record](self, kind: type[R]) -> tuple[R, bytes]:
        try:
            record, tail = self._answers.get() or (None, b"")
        except KeyboardInterrupt:  # or the next request would get this one's answer
            self._lose("A request to the phone was interrupted.")
            raise
        if isinstance(record, kind):
            return record, tail
        if isinstance(record, m.Failure):
            raise PlayerError(record)
        raise self._lose(f"The phone's player answered with {type(record).__name__}.")

    def news(self, timeout: float) -> News:
        """Waits for some, unless the link is lost."""
        with self._changed:
            self._changed.wait_for(lambda: self.lost or self._news.samples or self._news.newest, timeout)
            news, self._news = self._news, News()
        return news

    def close(self, politely: bool = True) -> None:
        """Politely, it waits until the player has acted on all that was sent. A headless one then ends."""
        if politely:
            with suppress(DeviceError):
                self.send(m.Quit())
                self._threads[0].join(SILENCE_S)
        self._lose("The link to the phone was closed.")
        for thread in self._threads:
            thread.join()
        self._file.close()
        self._socket.close()

    def _lose(self, message: str, kind: Callable[[str], DeviceError] = LinkLost) -> DeviceError:
        with self._changed:
            cause = self._cause = self._cause or partial(kind, message)
            self._changed.notify_all()
        self._answers.put(None)
        self._beat.set()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        return cause()

    def _read(self, count: int) -> bytes:
        pieces = []
        while count:
            if not (piece := self._file.read1(count)):
                raise ConnectionError("it was closed at the other end")
            pieces.append(piece)
            count -= len(piece)
            self.bytes_received += len(piece)
            self._heard = time.monotonic()
        return b"".join(pieces)

    def _receive(self) -> tuple[Record, bytes]:
        envelope = m.Envelope.unpack(self._read(m.Envelope.layout.size))
        if envelope.bytes > m.MAX_MESSAGE_BYTES:
            raise ValueError(f"no message has {envelope.bytes} bytes")
        return m.decode(envelope, self._read(envelope.bytes))

    def _listen(self) -> None:
        try:
            while True:
                record, tail = self._receive()
                if isinstance(record, m.Welcome):
                    self._lose(record.user, partial(PhoneBusy, taken=True))
                elif isinstance(record, m.Sample | m.Mirror | m.Moved | m.LiveWeight | m.LiveFailure):
                    self._note(record, tail)
                elif not isinstance(record, m.Heartbeat):
                    self._answers.put((record, tail))
        except (OSError, ValueError) as error:
            self._lose(f"The link to the phone broke ({error}).")

    def _note(self, record: Record, tail: bytes) -> None:
        with self._changed:
            if isinstance(record, m.Sample):
                self._news.samples.append(record)
                self.clock_offset = min(self.clock_offset, time.monotonic() - record.microseconds / 1e6)
            else:
                self._news.newest[type(record)] = record, tail
            self._changed.notify_all()
        if isinstance(record, m.Mirror):
            self._mirrors += 1
            self._beat.set()

    def _pulse(self) -> None:
        """Apart from the listener, which must go on reading while an upload holds the socket."""
        silent_beats = 0
        while not self.lost:
            heard = self._heard
            self._beat.wait(1.0)
            self._beat.clear()
            # Counted in beats, so that this computer's own sleep or stall is not blamed on the phone.
            silent_beats = silent_beats + 1 if self._heard == heard else 0
            if silent_beats >= SILENCE_S:
                self._lose("The phone has gone silent. Is it asleep, or the app in the background?")
            elif self._sending.acquire(timeout=0.1):
                with suppress(OSError):
                    if select.select([], [self._socket], [], 0.1)[1]:
                        self._socket.sendall(m.encode(m.Heartbeat(self._mirrors % (1 << 32))))
                self._sending.release()


def _user() -> str:
    try:
        return f"{getpass.getuser()}@{socket.gethostname()}"
    except KeyError, OSError:  # a container's user may have no name
        return socket.gethostname()
