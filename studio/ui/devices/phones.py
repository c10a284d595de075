"""The phones that adb knows, kept up to date by a thread of its own, and the device that is chosen."""

import threading
from functools import partial

from PySide6.QtCore import QObject, Signal

from device.android.adb import Server
from device.android.listing import NO_PHONE, PhoneInfo
from device.errors import UserError
from studio.ui.jobs import Jobs

THIS_COMPUTER = "local"


class Phones(QObject):
    changed = Signal()

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.known: dict[str, PhoneInfo] = {}
        """By serial."""
        self.chosen = THIS_COMPUTER
        self.address: str | None = None
        """Of the adb server, where it is not this computer's own."""
        self.problem = ""
        self._jobs = jobs
        self._stop = threading.Event()

    @property
    def ready(self) -> list[str]:
        return [serial for serial, phone in self.known.items() if phone.ready]

    def target(self) -> PhoneInfo:
        """The phone that Deploy means: the chosen one, or else the only one that it can be."""
        serials = [self.chosen] if self.chosen in self.known else self.ready or list(self.known)
        if not serials:
            raise UserError(self.problem or NO_PHONE)
        phone = self.known[serials[0]]
        if not phone.ready:
            raise UserError(f"{phone.name} ({phone.serial}) is {phone.state}. {phone.remedy}")
        if len(serials) > 1:
            raise UserError(f"{len(serials)} phones are connected. Choose one in the device list.")
        return phone

    def choose(self, serial: str) -> None:
        self.chosen = serial
        self.changed.emit()

    def watch(self, address: str | None = None) -> None:
        """Follow an adb server, in the place of any that was followed."""
        self._stop.set()
        self._stop = stop = threading.Event()
        self.address = address
        self._show(stop, [], "")

        def follow() -> None:
            try:
                for phones in Server(address).watch(stop):
                    self._jobs.post(partial(self._show, stop, phones, ""))
            except UserError as error:
                self._jobs.post(partial(self._show, stop, [], str(error)))

        threading.Thread(target=follow, name="adb", daemon=True).start()

    def close(self) -> None:
        self._stop.set()

    def _show(self, stop: threading.Event, phones: list[PhoneInfo], problem: str) -> None:
        if not stop.is_set():
            self.known, self.problem = {phone.serial: phone for phone in phones}, problem
            if self.chosen not in self.known:
                self.chosen = THIS_COMPUTER
            self.changed.emit()
