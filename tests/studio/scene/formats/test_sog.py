import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from studio.scene.chunks import ROWS
from studio.scene.read import read_scene
from tests import scene_files as build
from tests.scenes import assert_same_splats, random_scene

ERRORS = {"position": 3e-5, "shape": 0.06, "opacity": 0.007, "colour": 0.02, "sh": 0.0025}
SCENE = random_scene(70)
FILES = build.sog_files(SCENE)


def with_meta(change):
    meta = json.loads(FILES["meta.json"])
    change(meta)
    return build.zipped(FILES | {"meta.json": json.dumps(meta)})


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize(("count", "degree"), [(1, 3), (70, 0), (70, 2), (200, 3), (ROWS + 9, 1)])
def test_versions_and_degrees(read, version, count, degree):
    scene = random_scene(count, degree)
    assert_same_splats(read(build.sog(scene, version)), scene, **ERRORS)


def test_a_folder_its_meta_and_a_zipped_folder(read, tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(b"\xef\xbb\xbf" * (name == "meta.json") + content)
    zipped = build.zipped({f"scene/{name}": content for name, content in FILES.items()}, zipfile.ZIP_DEFLATED)
    for found in (read_scene(tmp_path), read_scene(tmp_path / "meta.json"), read(zipped)):
        assert_same_splats(found, SCENE, **ERRORS)
    assert read_scene(tmp_path).source is None


def test_png_images(read):
    png = io.BytesIO()
    Image.open(io.BytesIO(FILES["sh0.webp"])).save(png, "PNG")
    assert_same_splats(read(build.zipped(FILES | {"sh0.webp": png.getvalue()})), SCENE, **ERRORS)


def test_flags(read):
    assert not read(build.sog(SCENE)).antialiased
    assert read(build.sog(SCENE, antialias=True)).antialiased
    assert read(build.sog(SCENE, 3, model="antialiased")).antialiased
    assert "lowered" in read(build.sog(SCENE, 3, opacity={"max": 1.5})).notes[0]


def test_a_null_in_the_scale_codebook_is_flat(read):
    assert (
        read(with_meta(lambda meta: meta["scales"]["codebook"].__setitem__(0, None))).log_scales.min()
        == -np.inf
    )


def test_faults(refused):
    refused(build.sog(SCENE, 4), "SOG version 4")
    refused(build.sog(SCENE)[:-200], "cut short")
    refused(build.sog(SCENE, count=5000), "needs 5,000 pixels")
    refused(with_meta(lambda meta: meta.pop("quats")), "quats")
    refused(with_meta(lambda meta: meta["quats"].update(files=["../quats.webp"])), "not beside")
    refused(
        build.zipped({name: content for name, content in FILES.items() if name != "sh0.webp"}), "sh0.webp"
    )
    refused(build.zipped(FILES | {"quats.webp": FILES["sh0.webp"]}), "252 to 255")
    refused(build.zipped(FILES | {"shN_labels.webp": FILES["scales.webp"]}), "beyond its palette")
    refused(build.zipped(FILES, zipfile.ZIP_BZIP2), "neither stored nor deflated")
    refused(build.zipped({"scene.ply": build.ply(SCENE)}), "zip archive")
