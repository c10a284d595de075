"""What a checkout's first command does about an older Python."""

import venv

import pytest

from scripts import prepare


def test_an_older_python_is_told_what_is_needed(monkeypatch):
    monkeypatch.setattr(prepare, "_OLDEST", (3, 99))
    with pytest.raises(SystemExit, match=r"needs Python 3\.99 or later"):
        prepare.prepare("run")


@pytest.mark.parametrize("older", [True, False])
def test_only_the_environment_of_an_older_python_is_replaced(tmp_path, monkeypatch, older):
    venv.create(folder := tmp_path / ".venv")
    (folder / "mine").touch()
    monkeypatch.setattr(prepare, "PYTHON", folder / prepare.PYTHON.relative_to(prepare.VENV))
    monkeypatch.setattr(prepare, "VENV", folder)
    monkeypatch.setattr(prepare, "_run", lambda *command: None)
    if older:
        monkeypatch.setattr(prepare, "_OLDEST", (3, 99))
    prepare._install_python_packages("player")
    assert (folder / "mine").exists() != older
