import csv
import json
import zipfile
from collections import Counter

import numpy as np
import pytest
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

from device.errors import UserError
from device.interface import Timing
from studio.measure.noise import Change, mean_of_medians
from studio.measure.recording import Recording, compare_recordings
from studio.measure.recording_files import export_csv, read_recording, save_recording
from studio.measure.trace import export_trace
from tests.scenes import front_camera
from tests.studio.measure.helpers import steady_recording, timing


def test_the_summary_has_percentiles_and_names_the_largest_part():
    recording = Recording("GPU")
    for i in range(100):
        recording.add_frame(timing(sort=0.0 + i, blend=0.0), at=i)
    summary = recording.summary()
    assert (summary.median_ms, summary.p95_ms, summary.p99_ms) == (50, 95, 99)
    assert summary.bottleneck.startswith("The bottleneck is sort: 49.50 of 50.50 ms (98%).")
    assert recording.summary(0, 0).bottleneck == "Stage times are unavailable."
    assert recording.summary(200, 300) is None


def test_a_stage_of_some_frames_is_averaged_over_all_and_unprofiled_frames_are_left_out():
    recording = Recording("GPU")
    recording.add_frame(timing(blend=2.0), at=0)
    recording.add_frame(timing(blend=2.0, mirror=4.0), at=1, present_ms=1)
    recording.add_frame(timing(blend=2.0), at=2)
    recording.add_frame(Timing(50, None, {}, {}), at=3)
    parts = recording.summary().parts
    assert (parts["blend"], parts["mirror"]) == pytest.approx((2, 4 / 3))


def test_a_change_is_told_from_noise_stage_by_stage():
    changes = compare_recordings(
        steady_recording(sort=2, blend=5), steady_recording(seed=1, sort=2.1, blend=5)
    )
    assert changes["sort"].real
    assert changes["sort"].difference == pytest.approx(0.1, abs=0.01)
    assert changes["frame"].real
    assert not changes["blend"].real


def test_about_one_in_twenty_equal_runs_is_called_different():
    random = np.random.default_rng(0)
    runs = [mean_of_medians(random.lognormal(0, 0.1, (4, 12))) for _ in range(400)]
    assert (
        0.01
        <= np.mean([Change.between(a, b).real for a, b in zip(runs[::2], runs[1::2], strict=True)])
        <= 0.1
    )


def test_pairing_cancels_a_drift_that_both_sides_share():
    drift = np.linspace(10, 20, 8)
    change = Change.paired(drift, drift + 0.2 + 0.01 * np.sin(drift))
    assert change.real
    assert change.noise < 0.02


def test_a_saved_recording_reopens_the_same(tmp_path):
    recording = steady_recording(device="Adreno é")
    save_recording(recording, tmp_path / "a.splatrec")
    again = read_recording(tmp_path / "a.splatrec")
    assert (again.device, again.summary()) == (recording.device, recording.summary())
    assert again.unavailable == {"watts": "the phone is charging"}
    for key, series in recording.series.items():
        for name in series.names():
            np.testing.assert_array_equal(again.series[key][name], series[name])
    camera = again.excerpt(3, 4).camera_at(3.5)
    assert (camera.width, camera.fx) == (64, pytest.approx(front_camera().fx))
    np.testing.assert_array_equal(camera.world_from_camera.translation, [0, 0, -4])


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members | change(members)).items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            lambda m: {"recording.json": json.dumps(json.loads(m["recording.json"]) | {"version": 7})},
            "version 7",
        ),
        (lambda m: {"recording.json": "[]"}, "damaged"),
        (lambda m: {"frames/0": m["frames/0"][:-4]}, "damaged"),
        (lambda m: {"frames/times": bytes(30_000_000)}, "larger than"),
        (lambda m: {"frames/times": np.arange(20.0)[::-1].tobytes()}, "out of order"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, change, said):
    save_recording(steady_recording(20), path := tmp_path / "bad.splatrec")
    rewritten(path, change)
    with pytest.raises(UserError, match=rf"bad\.splatrec.*{said}"):
        read_recording(path)


def test_a_damaged_file_gives_a_recording_or_a_message(tmp_path):
    save_recording(steady_recording(20), path := tmp_path / "a.splatrec")
    whole, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for _ in range(150):
        damaged = bytearray(whole)
        for at in random.integers(len(whole), size=3):
            damaged[at] = random.integers(256)
        path.write_bytes(damaged)
        try:
            assert len(read_recording(path)) == 20
        except UserError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD])
def test_a_member_that_is_zipped_in_another_way_is_refused_unread(tmp_path, method):
    with zipfile.ZipFile(path := tmp_path / "a.splatrec", "w", method) as archive:
        archive.writestr("recording.json", "{}")
    with pytest.raises(UserError, match="neither stored nor deflated"):
        read_recording(path)


def test_csv_has_a_row_a_frame_and_no_formula(tmp_path):
    recording = steady_recording(150, device='=HYPERLINK("x"),nan')
    export_csv(recording, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 150
    last = rows[-1]
    assert last["device"] == "'" + recording.device
    assert float(last["ms:blend"]) == pytest.approx(recording.frames["ms:blend"][-1], abs=1e-4)
    assert (last["count:visible"], last["gpu_bytes"], last["process_bytes"]) == ("412000", "110000000", "")


def test_the_trace_is_what_perfettos_own_definition_describes(tmp_path):
    recording = steady_recording(1500, sort=4, blend=5)  # some frames outlast the gap to the next
    export_trace(recording, tmp_path / "a.pftrace")
    trace = Trace.FromString(content := (tmp_path / "a.pftrace").read_bytes())
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == len(content)
    tracks, open_slices, total_ms, counters, last_ns = {}, [], Counter(), {}, 0
    for packet in trace.packet:
        if packet.HasField("track_descriptor"):
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
            continue
        event, track = packet.track_event, tracks[packet.track_event.track_uuid]
        assert packet.trusted_packet_sequence_id
        assert track.HasField("counter") == (event.type == TrackEvent.TYPE_COUNTER)
        if event.type == TrackEvent.TYPE_COUNTER:
            counters[track.name] = event.double_counter_value
            continue
        assert packet.timestamp >= last_ns
        last_ns = packet.timestamp
        if event.type == TrackEvent.TYPE_SLICE_BEGIN:
            assert len(open_slices) == (event.name != "frame")
            open_slices.append((event.name, packet.timestamp))
        else:
            name, start = open_slices.pop()
            total_ms[name] += (packet.timestamp - start) / 1e6
    assert not open_slices
    expected = {"frame": recording.summary().mean_ms, **recording.summary().parts}
    assert {name: ms / 1500 for name, ms in total_ms.items()} == pytest.approx(expected, rel=1e-4)
    assert (counters["visible"], counters["gpu_bytes"], counters["GPU load %"]) == (412_000, 110e6, 80)
