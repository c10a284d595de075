"""The APK, judged by Android's own tools."""

import io
import os
import re
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from device.android import apk, signing
from device.android.apk import build_apk
from device.android.manifest import App, package_for
from device.android.resources import ATTRIBUTES
from device.errors import UserError
from tests.device.android.tools import need, tool

FRAMEWORK = Path("/usr/share/android-framework-res/framework-res.apk")
LIBRARY = b"\x7fELF" + bytes(5000)
LABEL = "庭 🌳 <b>&'x'"


@pytest.fixture(autouse=True)
def key_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(signing, "key_path", lambda: tmp_path / "config" / "signing-key.pem")


@pytest.fixture(scope="module")
def key():
    return signing.SigningKey.generate()


@pytest.fixture(scope="module")
def built(key, tmp_path_factory):
    """With assets that span several of the signature's chunks, and end at odd offsets."""
    scene = np.random.default_rng(0).integers(0, 1 << 31, 700_001, np.uint32)
    path = tmp_path_factory.mktemp("apk") / "garden.apk"
    assets = {"odd": b"123", "scene": memoryview(scene), "empty": b""}
    path.write_bytes(build_apk(LIBRARY, key, App(LABEL, package_for(LABEL)), assets))
    return path


def test_apksigner_accepts_it_and_refuses_one_changed_bit(built, tmp_path):
    assert "v2 scheme (APK Signature Scheme v2): true" in tool("apksigner", "verify", "-v", "-Werr", built)
    changed = bytearray(built.read_bytes())
    changed[len(changed) // 2] ^= 1
    (tmp_path / "changed.apk").write_bytes(changed)
    with pytest.raises(subprocess.CalledProcessError):
        tool("apksigner", "verify", tmp_path / "changed.apk")


def test_it_is_aligned_with_the_library_on_a_16_kib_page(built):
    listing = tool("zipalign", "-c", "-v", "-p", "4", built)
    assert int(re.search(r"(\d+) lib/arm64-v8a/libsplatscope.so", listing)[1]) % 16384 == 0
    with zipfile.ZipFile(built) as archive:
        assert archive.testzip() is None
        assert {entry.compress_type for entry in archive.infolist()} == {zipfile.ZIP_STORED}


def test_aapt2_reads_a_launchable_app_that_asks_for_nothing(built):
    badging = tool("aapt2", "dump", "badging", built)
    for line in (
        f"package: name='{package_for(LABEL)}'",
        "dkVersion:'29'",
        "targetSdkVersion:'35'",
        f"application-label:'{LABEL}'",
        "icon='res/mipmap/icon.xml'",
        "launchable-activity: name='android.app.NativeActivity'",
        "native-code: 'arm64-v8a'",
    ):
        assert line in badging
    assert not re.search("permission|testOnly|debuggable", badging)


def test_every_framework_id_is_the_frameworks_own(built):
    need(FRAMEWORK.exists(), "android-framework-res")
    found = re.findall(r"resource (0x01\w+) (\S+) PUBLIC", tool("aapt2", "dump", "resources", FRAMEWORK))
    public = {int(number, 16): name for number, name in found}
    assert {name: public[number] for name, number in ATTRIBUTES.items()} == {
        n: f"attr/{n}" for n in ATTRIBUTES
    }
    ours = tool("aapt2", "dump", "resources", built)
    parent = re.search(r"style/Player\s+\(\) \(style\) size=2 parent=(0x\w+)", ours)[1]
    assert public[int(parent, 16)] == "style/Theme.Material.NoActionBar.Fullscreen"
    icon = tool("aapt2", "dump", "xmltree", "--file", "res/mipmap/icon.xml", built)
    background, foreground = re.findall(r"=@(0x\w+)", icon)
    assert f"resource {background} drawable/picture" in ours
    assert public[int(foreground, 16)] == "color/transparent"


def test_the_manifest_is_what_aapt2_compiles_from_the_same_source(key, tmp_path):
    need(FRAMEWORK.exists(), "android-framework-res")
    changes = (
        "mcc|mnc|locale|touchscreen|keyboard|keyboardHidden|navigation|orientation|screenLayout|uiMode|"
        "screenSize|smallestScreenSize|density|layoutDirection|colorMode|fontScale"
    )
    (tmp_path / "source.xml").write_text(f"""
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="org.splatscope.player"
    android:versionCode="1" android:versionName="1">
  <uses-sdk android:minSdkVersion="29" android:targetSdkVersion="35"/>
  <uses-feature android:name="android.hardware.vulkan.version" android:version="0x401000"
      android:required="true"/>
  <application android:label="Splatscope" android:hasCode="false" android:allowBackup="false"
      android:extractNativeLibs="false" android:appCategory="game">
    <activity android:name="android.app.NativeActivity" android:exported="true"
        android:launchMode="singleTask" android:screenOrientation="fullUser"
        android:configChanges="{changes}">
      <meta-data android:name="android.app.lib_name" android:value="splatscope"/>
      <intent-filter>
        <action android:name="android.intent.action.MAIN"/>
        <category android:name="android.intent.category.LAUNCHER"/>
      </intent-filter>
    </activity>
  </application>
</manifest>""")
    tool(
        "aapt2", "link", "-I", FRAMEWORK, "--manifest", tmp_path / "source.xml", "-o", tmp_path / "theirs.apk"
    )
    (tmp_path / "ours.apk").write_bytes(build_apk(LIBRARY, key))

    def lines(name):
        tree = tool("aapt2", "dump", "xmltree", "--file", "AndroidManifest.xml", tmp_path / name)
        tree = re.sub(r" \(line=\d+\)", "", tree)
        return [line for line in tree.splitlines() if not re.search("compileSdk|platformBuild|=@0x7f", line)]

    # This framework is older than grammaticalGender and fontWeightAdjustment.
    assert lines("ours.apk") == [line.replace("0x40007fff", "0x5000ffff") for line in lines("theirs.apk")]


def test_the_same_contents_give_the_same_bytes():
    first = build_apk(LIBRARY, signing.user_key())
    assert build_apk(LIBRARY, signing.user_key()) == first
    assert build_apk(LIBRARY + b"\0", signing.user_key()) != first
    assert zipfile.ZipFile(io.BytesIO(first)).infolist()[0].date_time[0] == 1981


def test_racing_first_uses_agree_on_one_private_key():
    with ThreadPoolExecutor(3) as pool:
        keys = list(pool.map(lambda _: signing.user_key().pem(), range(3)))
    assert set(keys) == {signing.key_path().read_bytes()}
    assert list(signing.key_path().parent.iterdir()) == [signing.key_path()]
    assert os.name == "nt" or signing.key_path().stat().st_mode & 0o077 == 0


def test_a_damaged_key_is_reported_and_left_alone(key):
    signing.key_path().parent.mkdir(parents=True, exist_ok=True)
    signing.key_path().write_bytes(key.pem()[:500])
    with pytest.raises(UserError, match=r"signing-key\.pem.*backup"):
        signing.user_key()
    assert signing.key_path().read_bytes() == key.pem()[:500]


def test_names_give_valid_and_distinct_packages():
    names = ["Garden", "garden", "Gar den", "3D", "庭", "家", "new", "é" * 50]
    assert len({App(name, package_for(name)).package for name in names}) == len(names)
    assert package_for("caf\u00e9") == package_for("cafe\u0301")


@pytest.mark.parametrize("label", ["", "  ", "two\nlines", "x" * 51, "\udcff"])
def test_a_bad_name_is_refused(label):
    with pytest.raises(UserError, match="name needs"):
        App(label, package_for(label))


@pytest.mark.parametrize(
    "package", ["garden", "com.3d", "com..a", "com.a b", "com.é", "a." + "b" * 126, "a.b\n"]
)
def test_a_bad_package_is_refused(package):
    with pytest.raises(UserError, match="package name"):
        App("Garden", package)


def test_too_large_a_scene_is_refused_before_it_is_copied(key):
    untouched = memoryview(np.empty(apk.LARGEST_CONTENTS, np.uint8))
    with pytest.raises(UserError, match="Prune"):
        build_apk(LIBRARY, key, assets={"scene": untouched})
