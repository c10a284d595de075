"""Feeds mutated plans, messages and bytes to a player that is built with ASan and UBSan."""

import random
import struct
from collections import Counter
from contextlib import suppress

from device import plan as p
from device import wire_messages as m
from device.formula import Var, divide_up, greatest, least
from device.limits import Feature, Limits
from device.navigation import Navigation, Touch
from device.wire_plan import EncodedPlan, name_of
from device.wire_tables import FileHeader
from tests.device.player.raw import Raw, start_by_hand
from tests.plans import block_of, filled, plan_of, storage
from tests.rig.host import LOSES_THE_DEVICE, REFUSED, SANITIZERS, driver, windowless_app
from tests.rig.phone import wait_until

_EDGES = (0x7F, 0xFF, 0x100, 0xFFFF, 0x10000, 2**31 - 1, 2**31, 2**32 - 4, 2**32 - 2, 2**32 - 1, 0x7FC00000)
_SPIRV = struct.pack("<5I", 0x07230203, 0x10300, 0, 1, 0)
_PAIRS = filled("pairs", [3, 0, 0, 0, 9, 0, 1, 1, 5, 2])


def every_kind_of_pass(word=0, constant=1):
    images = (
        p.Binding(0, p.Kind.SAMPLED_IMAGE, ("image",)),
        p.Binding(1, p.Kind.STORAGE_IMAGE, ("half",) * 2),
    )
    block = p.Binding(2, p.Kind.UNIFORM_BUFFER, (p.FRAME_BLOCK,))
    dispatch = p.Dispatch(
        "kernel", (*storage("items", p.STATUS), block), (divide_up(p.WIDTH, 8), 1, 1), (p.ROUND,)
    )
    frame = [
        *(p.Stage("a"), p.Fill(p.STATUS, 6), p.Copy("pairs", "keys"), p.HostSort("keys", "indices")),
        p.Repeat(least(p.HEIGHT, 3), (p.Stage("b"), dispatch, p.Barrier(), p.Split())),
        p.Dispatch("kernel", dispatch.bindings, p.Indirect("pairs", 4)),
        *(p.Draw("shade", images, "target", 3, (1, 2)), p.Draw("shade", images, "half", p.Indirect("pairs"))),
    ]
    lists = {p.LOAD: [p.Fill("items")], p.FRAME: frame, p.READ: [p.Copy("half", p.PIXELS)]}
    lists |= {p.MIRROR: [p.Fill(p.MIRROR_BLOCKS, word)], p.PRESENT: [p.Draw("shade", images, p.SURFACE, 3)]}
    buffers = [
        *(_PAIRS, p.Buffer("keys", 40, host=True), p.Buffer("indices", 12, host=True)),
        *(p.Buffer("items", greatest(Var("room") * 4, 8)), p.Buffer(p.PIXELS, p.WIDTH * p.HEIGHT * 8)),
        p.Buffer(p.MIRROR_BLOCKS, p.MIRROR_WIDTH * p.MIRROR_HEIGHT // 2, host=True),
    ]
    formats = {"image": p.Format.RGBA8, "half": p.Format.RGBA16F, "target": p.Format.R32F}
    return plan_of(
        Limits(1 << 20, 1 << 20, 8, 0, 1, 64, 64, 0, Feature(0)),
        lists,
        buffers,
        [
            p.ComputePipeline("kernel", _SPIRV, (constant, 2)),
            p.GraphicsPipeline("shade", _SPIRV, _SPIRV, (3,)),
        ],
        [p.Image(name, p.WIDTH, p.HEIGHT, format) for name, format in formats.items()],
        variables=(p.Variable("room", 2, 1000),),
    )


class Fuzzer:
    def __init__(self, rig, seed):
        self._rig, self._random = rig, random.Random(seed)
        plans = (every_kind_of_pass(), every_kind_of_pass(LOSES_THE_DEVICE), every_kind_of_pass(0, REFUSED))
        self._plans = [EncodedPlan(plan).data for plan in plans]
        self.sent, self.answers = 0, Counter()
        limits = {"NULL_HEAP_MB": 8, "NULL_NEVER_CRASHES": 1}
        start_by_hand(rig, windowless_app(*SANITIZERS), **driver("null", *SANITIZERS), **limits)

    def mutated(self, data, keep_length=False):
        """The formats are flat tables of words, so changing a few words reaches every check."""
        pick, data = self._random, bytearray(data)
        busy = [at for at in range(0, len(data) - 3, 4) if any(data[at : at + 4]) or pick.random() < 0.3]
        for at in pick.choices(busy, k=pick.choice((1, 1, 1, 2, 4))) if busy else ():
            (old,) = struct.unpack_from("<I", data, at)
            near = (old + 1, old - 1, old ^ 1 << pick.randrange(32), pick.randrange(16), pick.getrandbits(32))
            new = pick.choice((*near, pick.choice(_EDGES), 0))
            struct.pack_into("<I", data, at, new % 2**32)
        if not keep_length and pick.random() < 0.05:
            data = data[: pick.randrange(len(data) + 1)] + pick.randbytes(pick.choice((0, 1, 4, 64)))
        return bytes(data)

    def _conversation(self):
        """A valid one but for its plan, or one of its messages."""
        pick = self._random
        (plan,) = pick.choices(self._plans, weights=(20, 1, 1))
        plan = self.mutated(plan) if pick.random() < 0.7 else plan
        deployment = FileHeader().pack() + struct.pack("<I", len(plan)) + plan
        blobs = {b"plan": plan, b"kept": self.mutated(deployment) if pick.random() < 0.2 else deployment}
        names = {digest: m.BlobName(digest, len(data)) for digest, data in blobs.items()}
        block = block_of(pick.randint(1, 9), pick.randint(1, 9)).pack()
        messages = [
            (m.Offer(), name_of(_PAIRS.contents).pack() + names[b"plan"].pack()),
            (m.Chunk(_PAIRS.contents.digest, 0, 40), bytes(_PAIRS.contents.data)[:16]),
            (m.Chunk(_PAIRS.contents.digest, 16, 40), bytes(_PAIRS.contents.data)[16:]),
            *((m.Chunk(digest, 0, len(data)), data) for digest, data in blobs.items()),
            (m.Load(names[b"plan"]), b""),
            (m.Run(block, True, 3, (1, 2, pick.choice((1, 3, 3, 3, 4)), 0, 0, 0, 0, 0)), b""),
            (m.Read(pick.randrange(14), pick.choice((0, 4))), b""),
            *(
                (it, b"")
                for it in (m.Weigh(), m.Navigate(Navigation().pack()), m.Stream(False), m.Look(block, 1))
            ),
            (m.Finger(Touch(((pick.random(), 0.5),) * pick.randrange(3), 1).pack()), b""),
            *((it, b"") for it in (m.Keep(names[b"kept"]), m.Resume())),
        ]
        encoded = [m.encode(*message) for message in messages]
        for at in pick.sample(range(len(encoded)), pick.choice((0, 0, 1, 3))):
            encoded[at] = encoded[at][:8] + self.mutated(encoded[at][8:], keep_length=True)
        if pick.random() < 0.1:
            pick.shuffle(encoded)
        return encoded

    def converse(self, count):
        """On one connection. When it ends, the app restores whatever was kept."""
        with Raw(self._rig) as raw:
            assert raw.hello(take_over=True).verdict == m.Verdict.ACCEPTED, self._rig.log()[-4000:]
            for _ in range(count):
                messages = self._conversation()
                raw.socket.sendall(b"".join(messages) + m.encode(m.Describe()))
                answers = raw.until(m.Description)
                assert answers and isinstance(answers[-1], m.Description), self._rig.log()[-4000:]
                self.sent += len(messages)
                self.answers.update(
                    it.problem.name if isinstance(it, m.Failure) else type(it).__name__ for it in answers
                )
        self._rig.sh('tail -c 8000 "$RIG/app.log" >/data/tail; cat /data/tail >"$RIG/app.log"')

    def garble(self):
        """Broken framing, before or after the handshake."""
        pick = self._random
        with Raw(self._rig) as raw, suppress(ConnectionError):
            if pick.random() < 0.7:
                raw.hello(take_over=True)
            hello = m.encode(m.Hello(0, 0, b"", b"", True, "x" * 48))
            for message in pick.sample([hello, *self._conversation()], 3):
                raw.socket.sendall(self.mutated(message[:8], keep_length=True) + self.mutated(message[8:]))
                self.sent += 1

    def finish(self):
        """The sanitizers' findings, which include leaks now that it has ended."""
        self._rig.sh('kill -TERM $(cat "$RIG/app.pid")')
        wait_until(lambda: not self._rig.processes(), what="the player to stop")
        log = self._rig.log()
        return "" if log.endswith("stopped") else log[-4000:]
