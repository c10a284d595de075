"""The measuring commands, on this computer and through the rig."""

import json
import os
import shutil
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner

from studio.cli.main import main
from studio.files import SHADERS
from studio.measure import conditions, standard, suite
from studio.measure.recording_files import read_recording
from tests.device.android.test_readings import BATTERY
from tests.rig.fixtures import rig  # noqa: F401
from tests.studio.measure.helpers import lay_out_as_trained
from tests.ui.fixtures import write_small_project

BRIEF = ["--size", "32x64", "--seconds", "0.2", "--warm-up", "0", "--cool-down", "0"]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return write_small_project(tmp_path_factory.mktemp("measuring") / "small")


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def figures(*arguments, status=0):
    return json.loads(run(*arguments, "--json", status=status).stdout)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.text += text


def test_bench_has_its_keys_and_fails_against_a_baseline_that_was_faster(device, small, tmp_path):
    command = ["bench", small, "--size", "48x32", "--frames", "3", "--split", "test"]
    result = figures(*command)
    assert result["device"] == device.name
    assert [view["name"] for view in result["views"]] == ["view_0", "view_8"]
    assert result["fps"] == pytest.approx(1000 / result["frame_ms"])
    assert all(result[key] > 0 for key in ("p95_ms", "gpu_bytes", "process_bytes", "load_s"))
    assert {"project", "sort", "blend"} <= result["stages"].keys()
    assert {"visible", "pairs", "blends_per_pixel", "bytes_moved"} <= result["work"].keys()

    baseline = tmp_path / "baseline.json"
    baseline.write_text(json.dumps(result | {"frame_ms": 1e4}), encoding="utf-8")
    assert "FPS off-screen" in run(*command, "--baseline", baseline).stdout
    baseline.write_text(json.dumps(result | {"gpu_bytes": 1}), encoding="utf-8")
    assert "Regression" in run(*command, "--baseline", baseline, "--tolerance", 1000, status=1).stderr


def test_compare_reports_ms_and_db_for_settings_and_for_shaders(device, small, tmp_path):
    command = ["compare", small, "--size", "48x32", "--rounds", "2"]
    result = figures(*command, "-b", "Scale=0.5, sh-degree=0")
    assert (result["b"]["settings"]["scale"], result["b"]["settings"]["sh_degree"]) == (0.5, 0)
    assert result["psnr_change"] < -10
    assert result["ms"]["frame"]["noise"] > 0
    assert "blend" in result["ms"]

    assert "none of the shaders" in run(*command, "--shaders-b", tmp_path, status=2).stderr
    source = (SHADERS / "project.comp").read_text(encoding="utf-8")
    edited = source.replace("frame.lens *", "0.8 * frame.lens *")
    assert edited != source
    (tmp_path / "project.comp").write_text(edited, encoding="utf-8")
    result = figures(*command, "--shaders-b", tmp_path)
    assert result["a"]["psnr"] > 48 > 30 > result["b"]["psnr"]
    for typed, said in (
        ("fast", "No settings are named"),
        ("scale=3", "cannot be"),
        ("sclae=1", "no setting"),
    ):
        assert said in run(*command, "-b", typed, status=2).stderr


def test_a_buffer_is_the_same_from_either_device(device, small, rig, tmp_path):  # noqa: F811
    command = ["buffer", small, "--size", "48x32"]
    assert "pixels" in run(*command).stdout
    for name in ("local", rig.serial):
        run(*command, "--device", name, "--name", "pixels", "-o", tmp_path / name)
    pixels = (tmp_path / "local").read_bytes()
    assert (len(pixels), len(set(pixels)) > 50) == (48 * 32 * 4, True)
    assert (tmp_path / rig.serial).read_bytes() == pixels
    assert "It uses:" in run(*command, "--name", "x", "-o", tmp_path / "x", status=2).stderr


def test_a_recording_replaces_neither_a_file_found_in_the_scenes_folder_nor_the_report(small, tmp_path):
    command = ["tour", small, *BRIEF, "-o", tmp_path / "tour.html", "--recording"]
    assert "one of the inputs" in run(*command, small / "scene.ply", status=2).stderr
    assert "would replace" in run(*command, tmp_path / "tour.json", status=2).stderr


def test_a_tour_on_two_devices_at_once_then_along_its_own_recording(device, small, rig, tmp_path):  # noqa: F811
    hostile = tmp_path / "<script>$x_{$&.ply"
    shutil.copy(small / "scene.ply", hostile)
    command = ["tour", hostile, "--cameras", small / "cameras.json", *BRIEF, "-o", tmp_path / "tour.html"]
    result = figures(*command, "--device", f"local,{rig.serial},absent", status=1)
    absent, phone, local = result["runs"]
    assert (phone["serial"], local["serial"], "absent" in absent["error"]) == (rig.serial, "local", True)
    assert phone["psnr"] == local["psnr"] > 48
    assert phone["lap"]["fps"] > 0
    assert phone["lap"]["watts"] is None
    assert phone["lap"]["unavailable"]["watts"]
    page = Page(tmp_path / "tour.html")
    assert "script" not in page.tags
    assert hostile.stem in page.text
    assert len(page.links) == 2 * (1 + 2 * 3)
    assert all(link.startswith("data:image/") for link in page.links)
    assert not rig.processes()

    first = figures(*command, "--path", "orbit", "--recording", tmp_path / "lap.splatrec")
    assert len(read_recording(tmp_path / "lap.splatrec")) == first["runs"][0]["lap"]["frames"]
    assert figures(*command, "--path", tmp_path / "lap.splatrec")["runs"][0]["path"] == "recorded"


def test_a_report_never_replaces_a_users_json(small):
    before = (small / "cameras.json").read_bytes()
    assert "no report" in run("tour", small, "-o", small / "cameras.html", status=2).stderr
    assert ".html" in run("sweep", small, "-o", small / "out.json", status=2).stderr
    assert (small / "cameras.json").read_bytes() == before


def heat(phone, celsius, status):
    dump = f"Thermal Status: {status}\nCurrent temperatures from HAL:\n"
    dump += f"\tTemperature{{mValue={celsius}, mType=1, "
    (phone.state / "dumpsys-thermalservice").write_text(dump + "mName=GPU0, mStatus=0}\n", encoding="utf-8")


def test_a_sweep_holds_the_clocks_cools_down_and_flags_throttling(small, rig, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(standard, "_FIRST_STEP", 50)
    monkeypatch.setattr(conditions, "_FIRST_REST_S", 0)
    monkeypatch.setattr(conditions, "_POLL_S", 0.05)
    monkeypatch.setattr("device.android.telemetry.SERVICE_SECONDS", 0)
    (rig.state / "dumpsys-battery").write_text(
        BATTERY.replace("USB powered: false", "USB powered: true"), "utf-8"
    )
    heat(rig, 35, 0)
    real_lap, held = standard.run_lap, []

    def lap(*arguments):
        """The phone overheats in the second step, and stays hot until the end of the third."""
        held.append((rig.state / "fixed-performance").read_text(encoding="utf-8").strip())
        if len(held) == 2:
            heat(rig, 70, 2)
        recording = real_lap(*arguments)
        if len(held) == 3:
            heat(rig, 36, 0)
        return recording

    monkeypatch.setattr(standard, "run_lap", lap)
    result = run(
        "sweep", small, "--device", rig.serial, *BRIEF, "--cool-down", 0.5, "-o", tmp_path / "s.html"
    )
    (stored,) = json.loads((tmp_path / "s.json").read_bytes())["runs"]
    steps = stored["steps"]
    assert [(step["splats"], step["sh_degree"]) for step in steps] == [(50, 1), (300, 1), (300, 0), (300, 1)]
    assert [step["throttled"] for step in steps] == [False, True, True, False]
    assert [step["cooled"] for step in steps] == [True, True, False, True]
    assert steps[2]["waited_s"] >= 0.5
    assert steps[0]["psnr"] < steps[2]["psnr"] < steps[3]["psnr"]
    assert steps[1]["cpu_load"] is not None
    assert (held, stored["clocks"].startswith("fixed")) == (["true"] * 4, True)
    assert (rig.state / "fixed-performance").read_text(encoding="utf-8").strip() == "false"
    assert "throttled, not cooled" in result.stdout
    assert "Wireless debugging" in result.stderr


def test_the_suite_resumes_and_survives_a_bad_scene(small, rig, tmp_path, monkeypatch):  # noqa: F811
    files = small / "scene.ply", small / "cameras.json", small / "images"
    _, broken, last = (lay_out_as_trained(tmp_path, name, *files) for name in ("bonsai", "cut", "truck"))
    os.truncate(next(broken.rglob("*.ply")), 2000)
    command = ["suite", tmp_path / "models", "--datasets", tmp_path / "datasets", "--device", rig.serial]
    command += [*BRIEF, "--sustain", "0.4", "-o", tmp_path / "suite.html"]
    real_measure, measured = suite._measure, []

    def measure(device, subject, *rest):
        measured.append(subject.name)
        if measured == ["bonsai", "truck"]:
            raise KeyboardInterrupt
        return real_measure(device, subject, *rest)

    monkeypatch.setattr(suite, "_measure", measure)
    assert "Aborted" in run(*command, status=1).stderr
    bonsai, cut, truck = figures(*command, status=1)["runs"]
    assert measured == ["bonsai", "truck", "truck"]
    assert (bonsai["resumed"], truck["resumed"], "point_cloud.ply" in cut["error"]) == (True, False, True)
    assert (truck["scored_views"], len(truck["fps_by_lap"])) == (2, 2)
    assert truck["peak_bytes"] > truck["cold"]["gpu_bytes"]
    assert (truck["verdict"]["psnr"], truck["verdict"]["memory"]) == ("stretch", "stretch")
    assert "(stretch met)" in Page(tmp_path / "suite.html").text

    shutil.rmtree(broken)
    os.utime(next(last.rglob("*.ply")), (1, 1))
    assert [each["resumed"] for each in figures(*command)["runs"]] == [True, False]
    assert (
        "no trained scene" in run("suite", tmp_path / "datasets", "-o", tmp_path / "x.html", status=2).stderr
    )


def test_verdicts():
    judged = [suite.verdict(fps, suite.FPS_TARGETS) for fps in (None, 29.9, 30, 90)]
    assert judged == [None, "missed", "met", "stretch"]
    assert [suite.verdict(size, suite.BYTES_TARGETS) for size in (7e9, 6e9, 1e9)] == judged[1:]
