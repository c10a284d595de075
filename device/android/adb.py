"""The adb server and one phone behind it. Every failure leaves here as a `DeviceError`.

Sockets on the phone are opened through the server's own connection, never by `adb forward`. So no port
is opened on this computer, nothing is left behind, and one SSH tunnel reaches a colleague's phone.
"""

import os
import re
import select
import shlex
import socket
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import adbutils

from device.android.listing import NO_PHONE, PhoneInfo, parse_phones
from device.errors import DeviceError

_TIMEOUT_S = 20.0
_ADDRESS = re.compile(r"(?:\[(?P<v6>[0-9A-Fa-f:.%\w]+)\]|(?P<host>[\w.-]+))(?::(?P<port>\d{1,5}))?")


class Unreachable(DeviceError):
    """The adb server or the phone is not there just now."""


class _Connection(adbutils.AdbConnection):
    """adbutils speaks only IPv4, and starts a server here even when one elsewhere fails to answer."""

    def __init__(self, connected: socket.socket) -> None:
        self._connected = connected
        super().__init__("", 0)

    def _create_socket(self) -> socket.socket:
        return self._connected


class Server(adbutils.AdbClient):
    """`address` is HOST, HOST:PORT or localfilesystem:PATH. The default is adb's own, started if need be."""

    def __init__(self, address: str | None = None) -> None:
        given = (address or os.environ.get("ADB_SERVER_SOCKET", "")).strip().removeprefix("tcp:")
        self._path = given.removeprefix("localfilesystem:") if given.startswith("localfilesystem:") else None
        if given and not self._path:
            super().__init__(*_host_and_port(f"localhost:{given}" if given.isdigit() else given, 5037))
        else:
            super().__init__()
        self.address = self._path or f"{self.host}:{self.port}"
        # A local port that the user named may be a tunnel that is down, where a server must not appear.
        self._ours = not given and self.host == "127.0.0.1"

    def make_connection(self, timeout: float | None = None) -> adbutils.AdbConnection:
        try:
            connected = self._dial()
        except OSError as error:
            remedy = "Run `adb start-server` to see why." if self._ours else "Check it, and the tunnel to it."
            raise Unreachable(
                f"The adb server at {self.address} does not answer: {error}. {remedy}"
            ) from None
        connected.settimeout(timeout or _TIMEOUT_S)
        return _Connection(connected)

    def _dial(self) -> socket.socket:
        if self._path:
            connected = socket.socket(getattr(socket, "AF_UNIX", -1))
            try:
                connected.connect(self._path)
            except OSError:
                connected.close()
                raise
            return connected
        try:
            connected = socket.create_connection((self.host, self.port), timeout=5)
        except OSError:
            if not self._ours:
                raise
            _start_server()
            connected = socket.create_connection((self.host, self.port), timeout=5)
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connected

    def _ask(self, service: str) -> str:
        with _errors(f"The adb server at {self.address}"), self.make_connection() as connection:
            connection.send_command(service)
            connection.check_okay()
            return str(connection.read_string_block())

    def phones(self) -> list[PhoneInfo]:
        return parse_phones(self._ask("host:devices-l"))

    def phone(self, serial: str | None = None) -> Adb:
        """The phone with this serial, or else the only one that is ready."""
        phones = self.phones()
        ready = [phone for phone in phones if phone.ready]
        matching = [phone for phone in phones if phone.serial == serial] if serial else ready or phones[:1]
        listed = ", ".join(f"{phone.serial} ({phone.name})" for phone in phones)
        if not phones:
            raise Unreachable(NO_PHONE)
        if not matching:
            raise Unreachable(f"No phone has the serial {serial!r}. Choose one of these: {listed}.")
        if len(matching) > 1:
            raise DeviceError(f"Several phones are connected: {listed}. Choose one with --device SERIAL.")
        (found,) = matching
        if not found.ready:
            raise Unreachable(f"The phone {found.serial} is not ready ({found.state}). {found.remedy}")
        return Adb(self, found.serial, found.name)

    def watch(self, stop: threading.Event) -> Iterator[list[PhoneInfo]]:
        """The phones now, and after every change, until `stop` is set. None are listed while adb is down."""
        last: list[PhoneInfo] | None = None
        while not stop.is_set():
            with suppress(DeviceError), _errors("adb"), self.make_connection() as connection:
                connection.send_command("host:track-devices")
                connection.check_okay()
                while not stop.is_set():
                    if select.select([connection.conn], [], [], 0.2)[0]:
                        connection.read_string_block()
                        if (phones := self.phones()) != last:
                            yield (last := phones)
            if last != [] and not stop.is_set():
                yield (last := [])
            stop.wait(1)

    def pair(self, address: str, code: str) -> str:
        """With the address and code under Wireless debugging > Pair device with pairing code."""
        code = "".join(code.split())
        if not re.fullmatch(r"[0-9]{6}", code):
            raise DeviceError(f"{code!r} is not a pairing code. Type the six digits that the phone shows.")
        service = f"host:pair:{code}:{_phone_address(address, None)}"
        try:
            answer = self._ask(service)
        except Unreachable as error:
            raise DeviceError(
                f"Pairing did not start. It needs adb 30 or later, from Android's platform tools. {error}"
            ) from None
        if not answer.startswith("Successfully paired"):
            raise DeviceError(
                f"Pairing failed ({answer.strip()}). Keep the phone's pairing dialog open, on the same Wi-Fi "
                "as this computer, and use the port and code that it shows now."
            )
        return answer.strip()

    def connect(self, addr: str, timeout: float | None = None) -> str:
        """To the address on the phone's Wireless debugging page, whose port is not the pairing one."""
        answer = self._ask(f"host:connect:{_phone_address(addr, 5555)}").strip()
        if not answer.startswith(("connected", "already connected")):
            raise DeviceError(
                f"adb said: {answer}. Pair the phone, and use the address on its Wireless debugging page."
            )
        return answer


class Adb:
    """One phone. Safe to use from several threads."""

    def __init__(self, server: Server, serial: str, name: str) -> None:
        self.server, self.serial, self.name = server, serial, name
        self._device = adbutils.AdbDevice(server, serial)

    def shell(self, command: str, timeout: float = _TIMEOUT_S) -> str:
        """Standard output and error. Quote whatever goes into `command`, or use `run`."""
        with _errors(self.name):
            return str(self._device.shell2(command, timeout=timeout, v2=True).output).strip()

    def run(self, *words: str, timeout: float = _TIMEOUT_S) -> str:
        return self.shell(shlex.join(words), timeout)

    def open_shell(self, command: str) -> socket.socket:
        """The output of a command that runs until the socket is closed."""
        with _errors(self.name):
            connected: socket.socket = self._device.open_shell(command).conn
            return connected

    def open_socket(self, name: str) -> socket.socket | None:
        """To an abstract Unix socket, or None if nothing listens there."""
        with _errors(self.name):
            connection = self._device.open_transport(timeout=_TIMEOUT_S)
            try:
                connection.send_command(f"localabstract:{name}")
                connection.check_okay()
            except adbutils.AdbError:
                connection.close()
                return None
            connected: socket.socket = connection.conn
            return connected

    def screen_size(self) -> tuple[int, int] | None:
        """From "Physical size: 1264x2780", or "Override size: 1080x2376" where the user has set one."""
        sizes = re.findall(r"size: (\d+)x(\d+)", self.shell("wm size"))
        return (int(sizes[-1][0]), int(sizes[-1][1])) if sizes else None

    def push(self, contents: bytes, path: str) -> None:
        with _errors(self.name):
            self._device.sync.push(contents, path, check=True)


@contextmanager
def _errors(who: str) -> Iterator[None]:
    try:
        yield
    except (adbutils.AdbError, OSError, EOFError, ValueError) as error:  # ValueError: not adb's protocol
        raise Unreachable(f"{who} did not answer ({error}). Check the cable or the network.") from None


def _start_server() -> None:
    try:
        command = [adbutils.adb_path(), "start-server"]
        hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        silence = subprocess.DEVNULL  # the server outlives the command, and would hold a pipe open
        subprocess.run(command, stdout=silence, stderr=silence, timeout=_TIMEOUT_S, creationflags=hidden)
    except (adbutils.AdbError, subprocess.TimeoutExpired) as error:
        raise Unreachable(
            f"adb did not start ({error}). Install it with `sudo apt install adb` or "
            "`brew install android-platform-tools`."
        ) from None


def _host_and_port(address: str, default_port: int | None) -> tuple[str, int]:
    match = _ADDRESS.fullmatch(address.strip())
    port = int(match["port"] or default_port or 0) if match else 0
    if not match or not 0 < port < 65536:
        raise DeviceError(f"{address!r} is not an address. Give it as HOST:PORT, as in 192.168.1.20:37001.")
    return match["v6"] or match["host"], port


def _phone_address(address: str, default_port: int | None) -> str:
    host, port = _host_and_port(address, default_port)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
