"""The bytes on the socket and in the store. A change that fails one of these needs a new `wire.VERSION`."""

import hashlib
import struct
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from device import wire_messages as m
from device.errors import DeviceError
from device.frame_block import FrameBlock
from device.limits import ONEPLUS_12R
from device.navigation import Navigation
from device.plan import FRAME, WIDTH, Buffer, Fill, Stage
from device.wire import MAGIC, RECORDS, VERSION
from device.wire_plan import EncodedPlan, store_files
from tests.plans import block_of, filled, plan_of


def words(*values):
    return struct.pack(f"<{len(values)}i", *values)


def name(text):
    return text.encode().ljust(48, b"\0")


def test_the_handshake_never_changes():
    hello = m.encode(m.Hello(MAGIC, 7, b"B" * 32, b"S" * 32, True, "ada"))
    assert hello == words(1, 124) + b"SPLT" + words(7) + b"B" * 32 + b"S" * 32 + words(1) + name("ada")
    welcome = m.encode(m.Welcome(MAGIC, 7, b"B" * 32, m.Verdict.BUSY, 99, False, "ada"))
    assert welcome == words(2, 100) + b"SPLT" + words(7) + b"B" * 32 + words(1, 99, 0) + name("ada")


def test_a_chunk_and_its_tail():
    chunk = m.Chunk(b"D" * 32, 1 << 32, 5 << 32)
    data = m.encode(chunk, b"abc")
    assert data == words(7, 51) + b"D" * 32 + words(0, 1, 0, 5) + b"abc"
    assert m.decode(m.Envelope.unpack(data), data[8:]) == (chunk, b"abc")


@pytest.mark.parametrize(("kind", "size"), [(0, 100), (len(m.MESSAGES) + 1, 100), (7, 47)])
def test_an_unknown_or_short_message_is_refused(kind, size):
    with pytest.raises(ValueError, match="no message"):
        m.decode(m.Envelope(kind, size), bytes(size))


def test_a_long_name_is_cut_and_stays_terminated():
    packed = m.Hello(0, 0, b"", b"", False, "é" * 100).pack()
    assert packed[-1] == 0
    assert m.Hello.unpack(packed).user.startswith("é" * 23)


def test_a_plan():
    plan = plan_of(ONEPLUS_12R, [Stage("a"), Fill("out", 9)], [Buffer("out", WIDTH * 4)])
    unused, no_blob, no_spans = words(-1, -1, 0, 0), bytes(40), bytes(24)
    tables = b"".join(
        [
            words(1, 0, 0, 0) + words(0, 4, 0, 0) + words(2, 0, 1, 2),  # width, 4, their product
            *(
                name(each) + words(i) + unused + no_blob
                for i, each in enumerate(("frame", "status", "surface"))
            ),
            name("out") + words(3, 2, -1, 0, 0) + no_blob,
            words(5, 0, -1, 0, -1) + no_spans + words(2, 9, -1, 0, 3) + no_spans,
            name(FRAME) + words(0, 2, -1),
        ]
    )
    counts = words(5, 128 << 20, 0, 65535) + words(3, 0, 4, 0, 0, 2, 1, 0)
    assert (
        EncodedPlan(plan).data == b"SPLT" + words(VERSION) + hashlib.sha256(tables).digest() + counts + tables
    )


def test_a_plan_with_too_many_stages_is_refused():
    with pytest.raises(DeviceError, match="33 stages"):
        EncodedPlan(plan_of(ONEPLUS_12R, [Stage(str(i)) for i in range(33)]))


def test_a_store_holds_each_blob_once_under_its_hash():
    plan = plan_of(ONEPLUS_12R, [], [filled("a", [1]), filled("b", [1])])
    files = store_files([plan, replace(plan, counters=("n",))], block_of(), Navigation())
    assert list(files) == ["deployment", "view", hashlib.sha256(words(1)).hexdigest()]
    assert files["deployment"][:8] == files["view"][:8] == b"SPLT" + words(VERSION)


def test_the_frame_block_comes_back_as_it_went():
    block = FrameBlock(tuple(range(12)), (1, 2, 3, 4), (5, 6), (7, 8), (9, 10), 3, 0.5, (11, 12, 13, 14))
    assert m.unpack_block(block.pack()) == block


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from(RECORDS), st.randoms(use_true_random=True))
def test_every_record_round_trips(kind, random):
    data = words(*(random.choice((1, 2)) for _ in range(kind.layout.size // 4)))
    record = kind.unpack(data)
    assert kind.unpack(record.pack()) == record
    assert len(record.pack()) == kind.layout.size
