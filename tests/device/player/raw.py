"""Speaks to a player byte by byte, and makes plans for the null driver."""

import os

from device import wire_messages as m
from device.limits import ONEPLUS_12R
from device.plan import (
    FRAME,
    MIRROR,
    MIRROR_BLOCKS,
    MIRROR_HEIGHT,
    MIRROR_WIDTH,
    Barrier,
    Buffer,
    Fill,
    Stage,
)
from device.player.build import build_id
from device.wire import MAGIC, VERSION
from tests.plans import plan_of
from tests.rig.host import driver, host_player
from tests.rig.phone import wait_until


class Raw:
    def __init__(self, rig):
        adb = rig.adb()
        self.socket = wait_until(lambda: adb.open_socket(m.SOCKET_NAME), what="the player's socket")
        self._file = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()
        self.socket.close()

    def send(self, message, tail=b""):
        self.socket.sendall(m.encode(message, tail))

    def receive(self):
        """None once the player has hung up."""
        try:
            head = self._file.read(m.Envelope.layout.size)
            envelope = m.Envelope.unpack(head) if len(head) == m.Envelope.layout.size else None
            body = self._file.read(envelope.bytes) if envelope else b""
        except ConnectionError:
            return None
        if not envelope or len(body) < envelope.bytes:
            return None
        message, self.tail = m.decode(envelope, body)
        return message

    def until(self, kind):
        """All messages up to the first of this kind, or up to the end."""
        received = []
        while (message := self.receive()) is not None:
            received.append(message)
            if isinstance(message, kind):
                break
        return received

    def hello(self, **changes):
        fields = {"version": VERSION, "build": build_id(), "session": os.urandom(32), "take_over": False}
        self.send(m.Hello(**{"magic": MAGIC, "user": "raw", **fields, **changes}))
        return self.receive()


def use_null_driver(rig, **environment):
    rig.player(host_player(), **driver("null"), **environment)


def start_by_hand(rig, executable, *arguments, **environment):
    """Without a desktop, and with its output in the rig's log."""
    rig.app(executable, *arguments, **environment)
    rig.sh("mkdir -p /data/app /data/data; touch /data/app/base.apk")
    rig.adb().shell("am start -n player")


def live_plan(*buffers, passes=(), pipelines=(), word=1):
    """It has a frame and a mirror, and needs no shader."""
    lists = {
        FRAME: [Stage("draw"), Fill("canvas", word), Barrier(), *passes],
        MIRROR: [Fill(MIRROR_BLOCKS, 0x01020304)],
    }
    blocks = Buffer(MIRROR_BLOCKS, MIRROR_WIDTH * MIRROR_HEIGHT // 2, host=True)
    return plan_of(ONEPLUS_12R, lists, [Buffer("canvas", 16), blocks, *buffers], pipelines)


def polled(source, wanted, seconds=30):
    """Polls until `wanted` makes something of the news."""
    return wait_until(lambda: wanted(source.poll(0.02)), seconds, "news from the phone")
