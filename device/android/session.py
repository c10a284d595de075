"""A link to the phone's player that comes back by itself after a pulled cable, an adb restart or a crash."""

import math
import time
from collections.abc import Callable
from contextlib import suppress

from device.android.adb import Adb, Unreachable
from device.android.launch import Launcher, crash_log, died, is_running
from device.android.link import Link, LinkLost, PlayerDied
from device.errors import DeviceError
from device.progress import Progress, silent

RECONNECTING = "Waiting for the phone"
PATIENCE_S = 30.0
"""How long a phone may be away."""
_CALM_S = 60.0


class Session:
    """`restore` puts a new link's player back in the state that the last one had."""

    def __init__(
        self, adb: Adb, app: bool, take_over: bool, restore: Callable[[Link], None], progress: Progress
    ) -> None:
        self.notes: list[str] = []
        self._adb, self._restore = adb, restore
        self._launcher = Launcher(adb, self.notes.append)
        self.link = self._launcher.connect(app, take_over, progress)
        self._wants_app = app and self.link.welcome.is_app
        self._sent_before = 0
        self._whole = True  # the player's state is restored
        self._dead = False  # the last link's player is known to have ended
        self._lost_at: float | None = None
        self._died_at = -math.inf

    @property
    def bytes_sent(self) -> int:
        return self._sent_before + self.link.bytes_sent

    def call[T](self, work: Callable[[Link], T], progress: Progress = silent) -> T:
        """Does the work again on a new link if this one is lost, unless the work itself kills the player."""
        for _ in range(3):
            while not self.mend():
                progress(RECONNECTING, 0)
                time.sleep(0.2)
            with suppress(LinkLost):
                return work(self.link)
        self.mend()
        raise LinkLost("The link to the phone keeps breaking. Try another cable or port.")

    def mend(self) -> bool:
        """One try, if the link is lost. False while the phone is away; raises if that lasts too long."""
        lost = self.link.lost
        if not lost and self._whole:
            return True
        if lost and not isinstance(lost, LinkLost):
            raise lost  # taken over
        if self._lost_at is None:
            self._lost_at = time.monotonic()
            self.notes.append(f"{lost} Reconnecting." if lost else "Loading the scene again.")
        try:
            if lost:
                self._reconnect()
            self._restore(self.link)
        except (Unreachable, LinkLost) as error:
            if isinstance(error, PlayerDied) or time.monotonic() - self._lost_at > PATIENCE_S:
                self._lost_at = None
                if isinstance(error, LinkLost):
                    raise
                raise LinkLost(f"{self._adb.name} was disconnected, and has not come back. {error}") from None
            return False
        self._whole, self._lost_at = True, None
        self.notes.append(f"Connected to {self._adb.name} again.")
        return True

    def _reconnect(self) -> None:
        self.link.close(politely=False)
        self._adb.server.phone(self._adb.serial)
        if not self._dead:
            self._diagnose()
        link = None
        if self._wants_app and not self._dead:
            # Its process lives, so the person at the phone has left it, and it is not forced back on them.
            with suppress(LinkLost):
                link = self._launcher.link()
            if not link:
                raise LinkLost(
                    "The app is closed or in the background. Open it on the phone, or deploy again."
                )
        else:
            link = self._launcher.connect(self._wants_app)
        self._sent_before += self.link.bytes_sent
        self.link, self._whole, self._dead = link, False, False

    def _diagnose(self) -> None:
        """A player that dies twice in a short time would only die again."""
        welcome = self.link.welcome
        if is_running(self._adb, welcome.pid):
            return
        death = died("died", crash_log(self._adb, welcome.is_app, welcome.pid))
        self._dead = True
        if "ended with status 0" in death.crash_log:
            return  # it had given up waiting for us
        again, self._died_at = time.monotonic() - self._died_at < _CALM_S, time.monotonic()
        if again:
            self._died_at = -math.inf
            raise death
        self.notes.append(str(death))

    def close(self) -> None:
        if isinstance(self.link.lost, LinkLost):
            self.link.close(politely=False)
            with suppress(DeviceError):  # a headless player would otherwise linger
                self.link = self._launcher.link() or self.link
        polite = not self.link.lost
        self.link.close(polite)
        if polite and not self.link.welcome.is_app:
            with suppress(DeviceError):
                is_running(self._adb, self.link.welcome.pid)
