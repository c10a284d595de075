import pytest

from device.errors import UserError
from studio.scene.read import read_scene


@pytest.fixture
def read(tmp_path):
    """Reads bytes as a scene file whose name says nothing of its kind."""

    def read_bytes(content, name="scène 1.bin"):
        (tmp_path / name).write_bytes(content)
        return read_scene(tmp_path / name)

    return read_bytes


@pytest.fixture
def refused(read):
    """Checks that the bytes are refused with the file's name, this cause, and a sentence after it."""

    def check(content, cause, name="scène 1.bin"):
        with pytest.raises(UserError, match=cause) as error:
            read(content, name)
        assert name in str(error.value)
        assert ". " in str(error.value).partition(name)[2]

    return check
