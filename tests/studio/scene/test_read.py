import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from device.errors import Cancelled, UserError
from studio.scene import chunks, source
from studio.scene.read import looks_like_scene, read_scene
from studio.scene.write import write_scene
from tests import scene_files as build
from tests.scene_fuzz import fuzz, samples
from tests.scenes import assert_same_splats, random_scene

posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows lets nobody change a mapped file")


@pytest.fixture
def mapped(monkeypatch):
    monkeypatch.setattr(source, "MAP_FROM_BYTES", 1)


@pytest.mark.parametrize("name", ["scene.ply", "scene.splat"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"a" * 64 + b"\nsize 9\n",
            "git lfs pull",
        ),
        (b"\n<!DOCTYPE html><html>" + b" " * 42, "web page"),
        (b'[{"img_name": "a"}]', "--cameras"),
        (b"\x89PNG\r\n\x1a\n", "image"),
        (bytes(6400), "unfinished download"),
        ("ply\nformat ascii 1.0\n".encode("utf-16"), "UTF-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_impostors_are_named(refused, tmp_path, content, cause, name):
    refused(content, cause, name)
    assert not looks_like_scene(tmp_path / name)


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        read_scene(tmp_path / "gone.ply")
    with pytest.raises(UserError, match="is a folder"):
        read_scene(tmp_path)


@pytest.mark.parametrize("kind", samples())
def test_every_kind_is_known_by_content_and_reads_the_same_when_mapped(read, tmp_path, request, kind):
    copied = read(samples()[kind], "first.jpg")
    assert looks_like_scene(tmp_path / "first.jpg")
    assert not any(array.flags.writeable for array in copied.arrays)
    request.getfixturevalue("mapped")
    assert_same_splats(read(samples()[kind], "second.SPZ"), copied)


@pytest.mark.parametrize("kind", samples())
def test_mutated_files_give_a_scene_or_a_clear_error(tmp_path, kind):
    outcomes = [fuzz(kind, seed, tmp_path) for seed in range(150)]
    assert set(outcomes) == {"read", "refused"}


def test_a_standard_ply_is_not_copied(tmp_path):
    write_scene(random_scene(150_000), tmp_path / "large.ply")
    tracemalloc.start()
    scene = read_scene(tmp_path / "large.ply")
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < scene.nbytes / 100


def test_only_the_scene_as_read_has_a_source(read, tmp_path):
    scene = read(build.ply(random_scene(9)), "a.ply")
    status = (tmp_path / "a.ply").stat()
    assert scene.source == source.Source((tmp_path / "a.ply").resolve(), status.st_size, status.st_mtime_ns)
    for other in (scene.take(slice(5)), scene.take(np.arange(9)), replace(scene, sh_dc=scene.sh_dc * 2)):
        assert other.source is None


@posix_only
def test_a_mapped_file_that_is_rewritten_gives_an_error_and_no_crash(read, tmp_path, mapped):
    scene = read(build.ply(random_scene(500)), "a.ply")
    view, copy = scene.take(slice(400, 500)), scene.take(np.arange(400, 500))
    (tmp_path / "a.ply").write_bytes(b"ply\n")
    for stale in (scene, view):
        with pytest.raises(UserError, match="has been rewritten"):
            stale.positions.sum()
    assert_same_splats(copy, random_scene(500).take(slice(400, 500)))


@posix_only
@pytest.mark.parametrize("kept", [0, 1], ids=["truncated", "overwritten"])
def test_a_rewrite_in_the_middle_of_a_read_gives_an_error(read, tmp_path, mapped, monkeypatch, kept):
    monkeypatch.setattr(chunks, "THREADS", 2)
    content = build.ply(random_scene(500))
    scene, together = read(content, "a.ply"), threading.Barrier(2, lambda: rewrite(tmp_path / "a.ply"))

    def rewrite(path):
        path.write_bytes(content[::-1] * kept)
        os.utime(path, ns=(0, 0))  # a coarse clock may not have moved yet

    def add_up(part):
        positions = scene.positions[part]
        together.wait(10)
        return positions.max()

    with pytest.raises(UserError, match="has been rewritten"):
        chunks.map_chunks(add_up, len(scene), rows=250)


@posix_only
def test_an_export_of_a_scene_that_is_rewritten_meanwhile_leaves_no_file(read, tmp_path, mapped):
    scene = read(build.ply(random_scene(500)), "a.ply")
    with pytest.raises(UserError, match="has been rewritten"):
        write_scene(scene, tmp_path / "b.ply", lambda *_: os.truncate(tmp_path / "a.ply", 0))
    assert not (tmp_path / "b.ply").exists()


@posix_only
def test_only_a_scenes_own_bus_error_is_survived(tmp_path):
    write_scene(random_scene(500), tmp_path / "a.ply")
    (tmp_path / "other").write_bytes(bytes(9000))
    code = """if True:
        import mmap, os, resource, sys
        from studio.scene import read, source
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        source.MAP_FROM_BYTES = 1
        positions = read.read_scene(sys.argv[1]).positions
        other = mmap.mmap(os.open(sys.argv[2], os.O_RDWR), 0)
        for path in sys.argv[1:]:
            os.truncate(path, 0)
        print(positions.max(), flush=True)
        print(other[8000])
    """
    command = [sys.executable, "-c", code, tmp_path / "a.ply", tmp_path / "other"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.returncode) == ("0.0\n", -signal.SIGBUS)


@posix_only
def test_a_mapped_scene_can_be_written_over_its_own_file(read, tmp_path, mapped):
    scene = read(build.ply(random_scene(500)), "a.ply")
    write_scene(scene.take(slice(10)), tmp_path / "a.ply")
    assert_same_splats(scene, random_scene(500))
    assert len(read_scene(tmp_path / "a.ply")) == 10


@pytest.mark.parametrize("kind", samples())
def test_reading_can_be_cancelled(tmp_path, kind):
    def cancel(step, fraction):
        raise Cancelled

    (tmp_path / "scene").write_bytes(samples()[kind])
    with pytest.raises(Cancelled):
        read_scene(tmp_path / "scene", cancel)
