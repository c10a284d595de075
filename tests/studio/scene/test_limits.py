import re
import subprocess
import sys

import pytest

from tests.scene_fuzz import hostile_files

_CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
from device.errors import UserError
from studio.scene.read import read_scene
for path in sys.argv[1:]:
    try:
        print("read", len(read_scene(path)))
    except UserError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_lies_and_bombs_are_refused_for_what_they_are_under_a_memory_cap(tmp_path, pytestconfig, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # it sets memory aside for each core
    files = hostile_files()
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-X", "utf8", "-c", _CAPPED, *(tmp_path / name for name in files)]
    lines = subprocess.check_output(command, cwd=pytestconfig.rootpath, encoding="utf-8").splitlines()
    wrong = [
        line for line, (_, cause) in zip(lines, files.values(), strict=True) if not re.search(cause, line)
    ]
    assert wrong == []
