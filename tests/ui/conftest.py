from tests.ui.fixtures import answers, empty_window, small_project, window, workspace  # noqa: F401
