"""Builds the rig: `python -m tests.rig.build [--no-arm64]`.

Packages are downloaded from this machine's own apt mirror and unpacked, never installed: installing
adbd would upgrade adb and add a service.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from device.player.build import compile_arm64, link_arm64

RIG = Path(os.environ.get("SPLATSCOPE_RIG") or Path(__file__).parents[2] / ".rig").resolve()
ADBD_ROOT = RIG / "adbd"
SHELL_ROOT = RIG / "shell"
"""Android's own shell and tools, mksh and toybox, which differ from dash and GNU's."""
ARM64_ROOT = RIG / "arm64"
"""Debian 13 with lavapipe, Freedreno and the DRM shim, for qemu."""
ARM64_PACKAGES = ("mesa-vulkan-drivers", "mesa-drm-shim", "libvulkan1")
_PYTHON_VERSION = sysconfig.get_python_version()
ARM64_PYTHON = RIG / f"arm64-python{_PYTHON_VERSION}"
"""For the Adreno report, which runs the product's own Vulkan code under qemu."""
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def mirror(suite):
    fields = "$(RELEASE) $(REPO_URI)"
    targets = ["apt-get", "indextargets", "--no-release-info", "--format", fields]
    lines = subprocess.run(targets, check=True, capture_output=True, text=True).stdout.splitlines()
    return next(line.split()[1] for line in lines if line.startswith(f"{suite} "))


def unpack(root, sources, packages, *options, alone=False):
    """With what they need that this machine lacks; or, `alone`, with all that they need."""
    with tempfile.TemporaryDirectory(dir=RIG) as scratch:
        work = Path(scratch)
        for folder in ("lists/partial", "archives/partial", "none"):
            (work / folder).mkdir(parents=True)
        (work / "sources.list").write_text("\n".join(sources) + "\n", encoding="utf-8")
        (work / "status").touch()
        settings = [
            *(f"Dir::State={work}", f"Dir::Cache={work}", f"Dir::Etc::SourceList={work}/sources.list"),
            *(f"Dir::Etc::SourceParts={work}/none", "Debug::NoLocking=1", "Acquire::Languages=none"),
            *("APT::Sandbox::User=root", "Acquire::Retries=3", *options),
            f"Dir::State::status={work / 'status' if alone else '/var/lib/dpkg/status'}",
        ]
        apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
        # Without the machine's own hooks, which would tidy its real cache.
        (work / "apt.conf").write_text("#clear APT::Update;\n#clear DPkg;\n", encoding="utf-8")
        apt += ["-c", work / "apt.conf"]
        subprocess.run([*apt, "update"], check=True)
        fetch = ["install", "--download-only", "--reinstall", "--no-install-recommends", "--yes"]
        subprocess.run([*apt, *fetch, *packages], check=True)
        for package in (work / "archives").glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, work / "root"], check=True)
        (work / "root").rename(root)


def unpack_for_host(root, system, packages):
    suite = system["VERSION_CODENAME"]
    if system["ID"] != "debian":
        return unpack(root, [f"deb {mirror(suite)} {suite} main universe"], packages)
    suites = [suite, f"{suite}-backports"] if suite == "bookworm" else [suite]
    sources = [f"deb [signed-by={_KEYRING}] {mirror(suite)} {each} main" for each in suites]
    return unpack(root, sources, packages, f"APT::Default-Release={suites[-1]}")


def build_arm64(system):
    source = f"deb [signed-by={_KEYRING}] {mirror(system['VERSION_CODENAME'])} trixie main"
    architecture = ("APT::Architecture=arm64", "APT::Architectures=arm64")
    unpack(ARM64_ROOT, [source], ARM64_PACKAGES, *architecture, alone=True)


def from_conda_forge(prefix, package, *options):
    if not shutil.which("micromamba"):
        sys.exit(f"Install micromamba, which fetches {package} from conda-forge.")
    subprocess.run(
        ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *options, package], check=True
    )


def build_arm64_python():
    site = ARM64_PYTHON / f"lib/python{_PYTHON_VERSION}/site-packages"
    if not (site / "vulkan").exists():
        from_conda_forge(ARM64_PYTHON, f"python={_PYTHON_VERSION}", "--platform=linux-aarch64", "--no-pyc")
        wheels = ("--platform=manylinux2014_aarch64", "--only-binary=:all:", "--target", site)
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *wheels, "vulkan"], check=True)


def pose_as_android():
    """Gives the arm64 root Android's names for the loader and the libraries."""
    system, libraries = ARM64_ROOT / "system", ARM64_ROOT / "usr/lib/aarch64-linux-gnu"
    shutil.rmtree(system, ignore_errors=True)
    for folder in ("bin", "lib64"):
        (system / folder).mkdir(parents=True)
    links = {
        ARM64_ROOT / "lib": ARM64_ROOT / "usr/lib",
        system / "bin/linker64": libraries / "ld-linux-aarch64.so.1",
        system / "lib64/libm.so": libraries / "libm.so.6",
        system / "lib64/libdl.so": libraries / "libdl.so.2",
        system / "lib64/liblog.so": system / "lib64/libc.so",
        system / "lib64/libvulkan.so": libraries / "libvulkan.so.1",
    }
    for link, target in links.items():
        if not link.exists():
            link.symlink_to(os.path.relpath(target, link.parent))
    shim = compile_arm64(Path(__file__).with_name("bionic.c"), system)
    link_arm64(system / "lib64/libc.so", "-shared", "-soname", "libc.so", shim, libraries / "libc.so.6")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-arm64", action="store_true", help="leave out the root for qemu")
    arm64 = not parser.parse_args().no_arm64
    system = platform.freedesktop_os_release()
    RIG.mkdir(parents=True, exist_ok=True)
    for root, packages in ((ADBD_ROOT, ["adbd"]), (SHELL_ROOT, ["mksh", "toybox"])):
        if not root.exists():
            unpack_for_host(root, system, packages)
    if arm64 and system["ID"] != "debian":
        print("The arm64 root needs a Debian mirror, and this machine has none. Its tests will be skipped.")
    elif arm64:
        if not ARM64_ROOT.exists():
            build_arm64(system)
        pose_as_android()
        build_arm64_python()
    print(f"The rig is in {RIG}.")


if __name__ == "__main__":
    main()
