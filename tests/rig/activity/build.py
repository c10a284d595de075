"""Builds the app's own C for this computer, on a stand-in for Android.

`python -m tests.rig.activity.build` installs its Vulkan driver with micromamba. Debian 12's lavapipe has
no headless surface, and SwiftShader cannot run the renderer's shaders.
"""

from pathlib import Path

from device.player.build import app_sources
from tests.device.android.tools import need
from tests.rig.build import from_conda_forge
from tests.rig.host import SANITIZERS, host_build

HERE = Path(__file__).parent
_HEADERS = Path("/usr/include/android")
_LAVAPIPE = HERE.parents[2] / ".rig" / "lavapipe"


def android_includes():
    need((_HEADERS / "android" / "input.h").exists(), "android-platform-frameworks-native-headers")
    need((_HEADERS / "nativehelper" / "jni.h").exists(), "android-libnativehelper-dev")
    folders = (_HEADERS, _HEADERS / "nativehelper", HERE / "include")
    return [
        "-D_GNU_SOURCE",
        "-D__ANDROID_API__=29",
        "-D__INTRODUCED_IN(x)=",
        *(f"-isystem{f}" for f in folders),
    ]


def built_activity():
    sources = [*app_sources(), *sorted(HERE.glob("*.c"))]
    flags = [*android_includes(), *SANITIZERS, "-Wl,--wrap=dlopen,--wrap=dlsym"]
    return host_build("activity", sources, *flags)


def _driver():
    return next(_LAVAPIPE.glob("share/vulkan/icd.d/lvp_icd.*.json"), None)


def vulkan_environment():
    """A driver with a headless surface, under the validation layers."""
    need(_driver(), "the activity's Vulkan driver (python -m tests.rig.activity.build)")
    return {
        "VK_ICD_FILENAMES": str(_driver()),
        "VK_DRIVER_FILES": str(_driver()),
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
    }


if __name__ == "__main__" and not _driver():
    from_conda_forge(_LAVAPIPE, "mesa-lavapipe")
