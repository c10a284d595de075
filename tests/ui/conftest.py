from tests.rig.fixtures import rig, short_trial  # noqa: F401
from tests.ui.fixtures import answers, empty_window, small_project, window, workspace  # noqa: F401
