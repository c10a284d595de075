import io
from dataclasses import replace

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from tests import scene_files as build
from tests.scenes import assert_same_splats, random_scene

SCENE = random_scene(50)


def with_columns(change, scene=SCENE, **options):
    return build.ply_of({"vertex": change(build.properties(scene))}, **options)


def without(*names):
    return lambda columns: {name: values for name, values in columns.items() if not name.startswith(names)}


@pytest.mark.parametrize("degree", range(4))
@pytest.mark.parametrize("options", [{"byte_order": "<"}, {"byte_order": ">"}, {"text": True}])
def test_every_degree_and_encoding(read, degree, options):
    scene = random_scene(20, degree)
    found = read(build.ply(scene, **options))
    assert found.sh_degree == degree
    assert_same_splats(found, scene)


@pytest.mark.parametrize("seed", range(12))
def test_any_order_types_and_extra_properties(read, seed):
    rng = np.random.default_rng(seed)
    columns = build.properties(SCENE) | {"label": np.arange(50, dtype="u1"), "nx": np.full(50, np.nan, "f4")}
    kinds = [["f4"], ["f8"], ["f4", "f8"]][seed % 3]
    names = [str(name) for name in rng.permutation(list(columns))]
    mixed = {name: columns[name].astype("u1" if name == "label" else rng.choice(kinds)) for name in names}
    assert_same_splats(read(build.ply_of({"vertex": mixed}, byte_order="<>"[seed % 2])), SCENE)


def test_alphabetical_f_rest_is_ordered_by_number(read):
    assert_same_splats(read(with_columns(lambda columns: dict(sorted(columns.items())))), SCENE)


def test_trailing_bytes_and_other_elements(read):
    other = {"value": np.arange(7, dtype="u2")}
    content = build.ply_of({"before": other, "vertex": build.properties(SCENE), "after": other})
    assert_same_splats(read(content + b"trailing"), SCENE)


@pytest.mark.parametrize("text", [False, True])
def test_lists_before_and_among_the_properties(read, text):
    columns = build.properties(SCENE)
    vertices = np.empty(50, [("seen_by", object), *((name, "f4") for name in columns)])
    faces = np.empty(2, [("vertex_indices", object)])
    for name, values in columns.items():
        vertices[name] = values
    for records, name in ((vertices, "seen_by"), (faces, "vertex_indices")):
        for row in range(len(records)):
            records[name][row] = np.arange(1 + row % 4, dtype="i4")
    file = io.BytesIO()
    PlyData([PlyElement.describe(faces, "face"), PlyElement.describe(vertices, "vertex")], text).write(file)
    assert_same_splats(read(file.getvalue()), SCENE)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.upper(),
        lambda text: text.replace(b" ", b" \t").replace(b"\n", b" \n\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace(b"element", "comment Grüße 東京\ncomment \xe9\nelement".encode() + b"", 1),
    ],
)
def test_text_as_editors_save_it(read, saved):
    assert_same_splats(read(saved(build.ply(SCENE, text=True))), SCENE)


def test_text_longer_than_one_block(read):
    scene = random_scene(4000, 0)
    assert_same_splats(read(build.ply(scene, text=True).replace(b"\n", b"\r\n")), scene)


def test_binary_with_a_windows_header_is_read_but_not_with_converted_data(read, refused):
    header, end, body = build.ply(SCENE).partition(b"end_header\n")
    assert_same_splats(read((header + end).replace(b"\n", b"\r\n") + body), SCENE)
    refused((header + end + body).replace(b"\n", b"\r\n"), "line endings")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("x", np.nan),
        ("z", np.inf),
        ("rot", 0),
        ("rot_2", np.nan),
        ("opacity", np.nan),
        ("scale_1", np.inf),
        ("f_dc_1", np.nan),
        ("f_rest_44", -np.inf),
    ],
)
def test_undrawable_splats_are_dropped_and_counted(read, name, value):
    columns = build.properties(SCENE)
    for key in (key for key in columns if key.startswith(name)):
        columns[key][[3, 49]] = value
    found = read(build.ply_of({"vertex": columns}))
    assert found.dropped == 2
    assert "Dropped 2 of 50" in found.notes[0]
    assert_same_splats(found, SCENE.take(np.delete(np.arange(50), [3, 49])))


def test_infinite_opacity_and_flat_scale_are_valid(read):
    columns = build.properties(SCENE)
    columns["opacity"][:2], columns["scale_2"][0] = (np.inf, -np.inf), -np.inf
    found = read(build.ply_of({"vertex": columns}))
    assert (found.dropped, *found.opacities[:2], found.log_scales[0, 2]) == (0, 1, 0, -np.inf)


def test_two_scales_make_flat_discs(read):
    found = read(with_columns(without("scale_2")))
    assert np.array_equal(found.log_scales, np.c_[SCENE.log_scales[:, :2], np.full(50, -np.inf)])
    assert "approximates" in found.notes[0]


@pytest.mark.parametrize(
    ("comment", "antialiased", "up"),
    [
        ("SplatRenderMode: mip", True, None),
        ("antialiased 1", True, None),
        ("postshot.anti_aliasing=1", True, None),
        ("SplatRenderMode: default", False, None),
        ("antialiased 0", False, None),
        ("Vertical axis: y", False, (0, -1, 0)),
        ("Vertical axis: 0 0.6 0.8", False, (0, 0.6, 0.8)),
        ("Vertical axis: nan 0 0", False, None),
        ("Vertical axis: sideways", False, None),
    ],
)
def test_comments(read, comment, antialiased, up):
    found = read(build.ply(SCENE, comments=[comment]))
    assert (found.antialiased, found.up) == (antialiased, up)
    assert_same_splats(found, SCENE)


@pytest.mark.parametrize(("kind", "white"), [("u1", 255), ("u2", 65535), ("f4", 1), ("f4", 255)])
def test_red_green_blue(read, kind, white):
    colours = (np.random.default_rng(0).random((50, 3)) * white).astype(kind)
    named = dict(zip(("red", "green", "blue"), colours.T, strict=True))
    found = read(with_columns(lambda columns: without("f_dc")(columns) | named))
    np.testing.assert_allclose(0.5 + build.C0 * found.sh_dc, colours / white, atol=1e-6)


def test_linear_opacity(read):
    found = read(with_columns(lambda c: without("opacity")(c) | {"opacity_linear": SCENE.opacities * 1.5}))
    np.testing.assert_allclose(found.opacities, np.minimum(SCENE.opacities * 1.5, 1), atol=1e-6)
    assert "lowered" in found.notes[0]


def test_a_fourth_band_is_cut(read):
    found = read(build.ply(replace(SCENE, sh_rest=np.pad(SCENE.sh_rest, ((0, 0), (0, 0), (0, 9)), "edge"))))
    assert_same_splats(found, SCENE)
    assert "above degree 3" in found.notes[0]


def test_what_is_no_splat_scene_is_named(refused):
    points = with_columns(without("scale", "rot", "f_", "opacity"))
    refused(points, "is a point cloud")
    refused(
        points.replace(b"end_header", b"element face 9\nproperty list uchar int v\nend_header"), "is a mesh"
    )
    refused(with_columns(without("opacity", "rot_3")), "lacks the splat properties opacity, rot_3")
    refused(with_columns(without("f_rest_44")), "44 f_rest")
    refused(build.ply(SCENE).replace(b"vertex 50", b"vertex 0"), "holds no splats")
    refused(build.ply(replace(SCENE, wxyz=SCENE.wxyz * 0)), "no splat that can be drawn")


@pytest.mark.parametrize("text", [False, True])
def test_a_cut_off_file_is_refused_wherever_it_ends(refused, text):
    content = build.ply(SCENE, text=text)
    for end in (4, 300, 1500, len(content) // 2, len(content) - 40):
        refused(content[:end], "cut short")


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        (b" 1.0", b" 2.0", "PLY version 2.0"),
        (b"vertex 50", b"vertex -5", "vertex -5"),
        (b"vertex 50", b"vertex 100000001", "limit is 100,000,000"),
        (b"vertex 50", b"vertex 50000000", "cut short"),
        (b"float x", b"quad x", "quad x"),
        (b"float y", b"float x", "two properties"),
    ],
)
def test_wrong_headers(refused, right, wrong, cause):
    refused(build.ply(SCENE).replace(right, wrong, 1), cause)
