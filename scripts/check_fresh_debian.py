"""Proves the README's two commands in a fresh, minimal Debian root that has only Python, git and sudo.

    sudo python3 -m scripts.check_fresh_debian [--suite trixie] [-- PYTEST ARGUMENTS]

Needs root, debootstrap, Xvfb and the `dev` extra here. It clones the last commit, as a user who is not root.
Debian's own Python is too old, so the root gets a copy of this one, which must be movable, as conda's is.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from tests.screen import virtual_screen, wait_for_the_sample

ROOT = Path(__file__).parents[1]
_AS_USER = ["runuser", "--user", "newcomer", "--"]


def _readme_commands() -> list[list[str]]:
    lines = re.findall(
        r"^python3 scripts/(?:run|test)\.py(?= *(?:#|$))", (ROOT / "README.md").read_text("utf-8"), re.M
    )
    return [line.split() for line in lines]


def _inside(root: Path, *command: str, folder: str = "/") -> list[str]:
    """Its mounts and its processes end with the command."""
    isolate = ["unshare", "--mount", "--pid", "--fork", "--kill-child", f"--mount-proc={root}/proc"]
    return [*isolate, "chroot", str(root), "env", f"--chdir={folder}", *command]


def _make_root(root: Path, suite: str) -> dict[str, str]:
    """Returns the environment to use inside, which keeps this machine's way to the package indexes."""
    include = "--include=git,sudo"
    subprocess.run(
        ["debootstrap", "--variant=minbase", include, suite, root], check=True, stdout=subprocess.DEVNULL
    )
    kept = {name: value for name, value in os.environ.items() if re.fullmatch(r"PIP_\w+|\w+_proxy", name)}
    shutil.copyfile("/etc/hosts", root / "etc/hosts")
    if "PIP_CERT" in kept:  # not under its own name, which installing ca-certificates may write over
        shutil.copyfile(kept["PIP_CERT"], root / "etc/pip-cert.pem")
        kept["PIP_CERT"] = "/etc/pip-cert.pem"
    shutil.copytree(sys.base_prefix, root / "opt/python", symlinks=True)
    root.chmod(0o755)
    (root / "dev/shm").chmod(0o1777)
    (root / "etc/sudoers.d/newcomer").write_text("newcomer ALL=(ALL) NOPASSWD: ALL\n", "utf-8")
    subprocess.run(_inside(root, "useradd", "--create-home", "newcomer"), check=True)
    subprocess.run(["git", "clone", "--quiet", "--no-hardlinks", ROOT, root / "splatscope"], check=True)
    subprocess.run(_inside(root, "chown", "-R", "newcomer:", "/splatscope"), check=True)
    return kept | {"PATH": "/opt/python/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}


@click.command(help=__doc__)
@click.option("--suite", default="bookworm", show_default=True)
@click.argument("pytest_arguments", nargs=-1)
def main(suite: str, pytest_arguments: tuple[str, ...]) -> None:
    run, test = _readme_commands()
    with tempfile.TemporaryDirectory() as scratch, virtual_screen() as display:
        root = Path(scratch)
        environment = _make_root(root, suite)
        command = _inside(root, *_AS_USER, *run, folder="/splatscope")
        wait_for_the_sample(command, environment, display, patience=1200)
        print("The first command opened the window, and the sample was drawn.", flush=True)
        command = _inside(root, *_AS_USER, *test, *pytest_arguments, folder="/splatscope")
        subprocess.run(command, env=environment, check=True)
        print("The second command passed the tests.")


if __name__ == "__main__":
    main()
