"""What the app tells Android about itself: its manifest, icon and theme."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from device.android.resources import (
    Element,
    Flags,
    Reference,
    Style,
    Table,
    compile_table,
    compile_xml,
    reference,
)
from device.errors import UserError

PACKAGE = "org.splatscope.player"
ACTIVITY = "android.app.NativeActivity"
LIBRARY = "splatscope"
MIN_SDK = 29
TARGET_SDK = 35
LONGEST_LABEL = 50
ICON_PIXELS = 432
"""A launcher's mask shows only the middle two thirds."""

_FULLSCREEN_THEME = Reference(0x0103022F)  # Theme.Material.NoActionBar.Fullscreen
_TRANSPARENT = Reference(0x0106000D)
_VULKAN_1_1 = Flags(0x401000)
# From mcc to grammaticalGender, then fontWeightAdjustment and fontScale. A change that is not listed
# here restarts the activity, which would load the scene again.
_EVERY_CONFIGURATION = Flags(0x5000FFFF)
_SINGLE_TASK = 2
_ANY_ORIENTATION_THE_USER_ALLOWS = 13
_INTO_THE_CUTOUT = 1
_GAME = 0  # Vendors grant their top refresh rate and clocks more readily to games.

_TABLE: Table = {
    "drawable": {"picture": "res/drawable/picture.png"},
    "mipmap": {"icon": "res/mipmap/icon.xml"},
    "style": {
        "Player": Style(
            _FULLSCREEN_THEME,
            {"windowTranslucentNavigation": True, "windowLayoutInDisplayCutoutMode": _INTO_THE_CUTOUT},
        )
    },
}


@dataclass(frozen=True)
class App:
    label: str = "Splatscope"
    package: str = PACKAGE
    icon: bytes | None = None
    """A square PNG of ICON_PIXELS; None is Splatscope's own."""

    def __post_init__(self) -> None:
        printable = not any(unicodedata.category(letter) in ("Cc", "Cs") for letter in self.label)
        if not (self.label.strip() and len(self.label) <= LONGEST_LABEL and printable):
            raise UserError(
                f"An app's name needs 1 to {LONGEST_LABEL} characters on one line, not {self.label!r}."
            )
        if not re.fullmatch(r"(?a)[A-Za-z]\w*(\.[A-Za-z]\w*)+", self.package) or len(self.package) > 127:
            raise UserError(
                f"{self.package!r} is not an Android package name. Give two or more words joined by dots, "
                "each of ASCII letters, digits and _ and starting with a letter, such as com.example.garden "
                "(at most 127 characters)."
            )


def package_for(label: str) -> str:
    """The same name always updates the same app, and different names never replace each other."""
    label = unicodedata.normalize("NFC", label)
    letters = re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", label).lower())[:24]
    digest = hashlib.sha256(label.encode(errors="replace")).hexdigest()[:8]
    return f"org.splatscope.scene.s{letters}_{digest}"


def _manifest(app: App) -> Element:
    launcher = Element(
        "intent-filter",
        children=[
            Element("action", {"name": "android.intent.action.MAIN"}),
            Element("category", {"name": "android.intent.category.LAUNCHER"}),
        ],
    )
    activity = Element(
        "activity",
        {
            "name": ACTIVITY,
            "exported": True,
            "launchMode": _SINGLE_TASK,
            "screenOrientation": _ANY_ORIENTATION_THE_USER_ALLOWS,
            "configChanges": _EVERY_CONFIGURATION,
        },
        [Element("meta-data", {"name": "android.app.lib_name", "value": LIBRARY}), launcher],
    )
    application = Element(
        "application",
        {
            "label": app.label,
            "icon": reference(_TABLE, "mipmap", "icon"),
            "theme": reference(_TABLE, "style", "Player"),
            "hasCode": False,
            "allowBackup": False,  # or a user's scenes would be copied to the phone owner's cloud account
            "extractNativeLibs": False,
            "appCategory": _GAME,
        },
        [activity],
    )
    vulkan = Element(
        "uses-feature", {"name": "android.hardware.vulkan.version", "version": _VULKAN_1_1, "required": True}
    )
    # The version code never changes: Android refuses a lower one, and users do go back a release.
    return Element(
        "manifest",
        {"package": app.package, "versionCode": 1, "versionName": "1"},
        [
            Element("uses-sdk", {"minSdkVersion": MIN_SDK, "targetSdkVersion": TARGET_SDK}),
            vulkan,
            application,
        ],
    )


def describing_files(app: App) -> dict[str, bytes]:
    """By path inside the APK."""
    layers = [
        Element("background", {"drawable": reference(_TABLE, "drawable", "picture")}),
        Element("foreground", {"drawable": _TRANSPARENT}),
    ]
    return {
        "AndroidManifest.xml": compile_xml(_manifest(app)),
        "resources.arsc": compile_table(app.package, _TABLE),
        "res/mipmap/icon.xml": compile_xml(Element("adaptive-icon", children=layers)),
        "res/drawable/picture.png": app.icon or Path(__file__).with_name("icon.png").read_bytes(),
    }
