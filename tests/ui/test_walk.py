from tests.ui.walk import Walk


def test_a_short_random_walk_ends_at_rest_with_no_exception(
    rig, short_trial, window, small_project, tmp_path
):
    (tmp_path / "scratch").mkdir()
    walk = Walk(window, rig, small_project.scene_path.parent, tmp_path / "scratch", seed=1)
    for _ in range(120):
        walk.step()
    assert walk.rest().closed_scenes == 0
    assert set(walk.taken) >= {"command", "gesture", "control", "view", "phone", "dialog"}
    assert walk.mirrored > 1
    assert window.workspace.local.ready and not window.banners
