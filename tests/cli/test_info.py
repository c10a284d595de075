import json

import numpy as np
import pytest
from click.testing import CliRunner

from studio.cameras.write import write_cameras
from studio.cli.main import main
from studio.scene.write import write_scene
from tests.scenes import front_camera, random_scene


def info(path):
    result = CliRunner().invoke(main, ["info", str(path), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_other_tools_files_give_their_values(data):
    expected = json.loads((data / "formats" / "expected.json").read_text())
    assert len(expected) > 20
    for name, values in expected.items():
        found = info(data / "formats" / name)
        if name.endswith(".spz"):  # the right values are as stored, with y up and z back
            values["median_position"] = list(np.multiply(values["median_position"], [1, -1, -1]))
        for key, value in values.items():
            assert found[key] == pytest.approx(value, rel=1e-5, abs=1e-7), (name, key)


def test_drops_are_counted_and_warned_of_apart_from_the_json(tmp_path):
    scene = random_scene(10, 1)
    scene.positions[2] = np.nan
    write_scene(scene, tmp_path / "a.ply")
    result = CliRunner().invoke(main, ["info", str(tmp_path / "a.ply"), "--json"])
    wanted = {"splats": 9, "sh_degree": 1, "dropped": 1, "antialiased": False}
    assert json.loads(result.stdout).items() >= wanted.items()
    assert "Dropped 1 of 10" in result.stderr
    assert CliRunner().invoke(main, ["info", str(tmp_path / "a.ply")]).stdout.split()[:2] == ["splats", "9"]


def test_a_folder_is_its_scene_or_else_its_cameras(tmp_path):
    write_cameras([front_camera(name="a"), front_camera(name="b")], tmp_path / "cameras.json")
    assert info(tmp_path) == info(tmp_path / "cameras.json")
    assert (info(tmp_path)["cameras"], info(tmp_path)["sizes"]) == (2, ["64x48"])
    write_scene(random_scene(7), tmp_path / "scene.ply")
    assert (info(tmp_path)["splats"], info(tmp_path)["cameras"]) == (7, 2)
    (tmp_path / "cameras.json").write_text("[{")
    assert info(tmp_path / "scene.ply")["splats"] == 7


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "does not exist"), (b"ply\nform", "cut short"), (b"", "empty")]
)
def test_bad_input_exits_2_with_its_name_and_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.ply").write_bytes(content)
    result = CliRunner().invoke(main, ["info", str(tmp_path / "a.ply")])
    assert (result.exit_code, result.stdout) == (2, "")
    assert "a.ply" in result.stderr and cause in result.stderr
