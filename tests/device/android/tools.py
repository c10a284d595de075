"""Android's own command-line tools, as judges."""

import shutil
import subprocess

from tests.needs import missing


def need(present, what):
    if not present:
        missing(f"{what} is not installed")


def tool(name, *arguments):
    need(shutil.which(name), name)
    return subprocess.run([name, *arguments], check=True, capture_output=True, encoding="utf-8").stdout
