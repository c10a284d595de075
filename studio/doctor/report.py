"""The doctor's findings, and their text with everything private taken out."""

import getpass
import re
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from studio.files import SHADERS

State = Literal["ok", "note", "failed"]

# Four numbers with no port may be a version, unless they start as a private network's do.
_ADDRESSES = (
    r"\b\d{1,3}(\.\d{1,3}){3}:\d+\b|\b(10|100|127|169|172|192)(\.\d{1,3}){3}\b"
    r"|\[[0-9a-f]*:[0-9a-f]*:[\w:.%]*\]"
)
# Where Android and a bare system keep their own files. Any other path may name a person or a project.
_PUBLIC_FOLDERS = r"system|vendor|apex|data/(app|local|data|user)|proc|sys|dev|usr"
_OTHER_PATHS = rf"(?<![\w>./])/(?!({_PUBLIC_FOLDERS})/)[\w.-]+/[^'\"\n:]*|(?<!\w)[A-Za-z]:\\[^'\"\n:]*"


@dataclass(frozen=True)
class Finding:
    section: str
    name: str
    state: State
    text: str


@dataclass
class Report:
    private: dict[str, str] = field(default_factory=dict)
    """Text that must not appear, and what stands in its place."""
    _found: list[Finding] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.hide(str(SHADERS.parent), "<splatscope>")
        self.hide(sys.prefix, "<python>")
        for name in (socket.gethostname(), socket.gethostname().partition(".")[0]):
            self.hide(name, "<computer>")
        with suppress(OSError, KeyError, RuntimeError):  # A container's user may have no name or home.
            self.hide(getpass.getuser(), "<user>")
            self.hide(str(Path.home()), "/home/<user>")

    def hide(self, text: str, stand_in: str) -> None:
        if len(text) > 1:
            self.private[text] = stand_in

    def add(self, section: str, name: str, text: str, state: State = "ok") -> None:
        self._found.append(Finding(section, name, state, text))

    @property
    def findings(self) -> list[Finding]:
        return [replace(finding, text=self._public(finding.text)) for finding in self._found]

    @property
    def healthy(self) -> bool:
        return all(finding.state != "failed" for finding in self._found)

    def text(self) -> str:
        lines, section = [], ""
        for finding in self.findings:
            if finding.section != section:
                lines += ["", section := finding.section]
            state = finding.state.upper() if finding.state == "failed" else finding.state
            lines.append(f"  {state:<7}{finding.name:<21} " + finding.text.replace("\n", "\n" + " " * 31))
        failed = sum(finding.state == "failed" for finding in self._found)
        verdict = f"Checks that failed: {failed}." if failed else "No check failed."
        return "\n".join(["Splatscope doctor", *lines, "", verdict, ""])

    def _public(self, text: str) -> str:
        text = re.sub(r"[\w.-]+@[^\W\d][\w.-]*", "<somebody>", text)
        words = "|".join(map(re.escape, sorted(self.private, key=len, reverse=True)))
        text = re.sub(
            rf"(?<![A-Za-z0-9])({words})(?![A-Za-z0-9])", lambda found: self.private[found[0]], text
        )
        return re.sub(_OTHER_PATHS, "<path>", re.sub(_ADDRESSES, "<address>", text, flags=re.I))
