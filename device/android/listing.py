"""The phones that adb lists, and what to do about each state that one can be in."""

import re
from dataclasses import dataclass

NO_PHONE = (
    "No phone is connected. Plug it in with a data cable and turn on USB debugging: tap Settings > About "
    "device > Version > Build number seven times, then open Developer options. "
    "For Wi-Fi, run `splatscope devices --pair`."
)
_REPLUG = "Unplug it and plug it in again, or turn its wireless debugging off and on."
_REMEDIES = {
    "device": "",
    "unauthorized": "Unlock it, and tap Allow on the USB debugging prompt. If none shows, plug it in again.",
    "authorizing": "Unlock it, and tap Allow if it asks.",
    "connecting": "Wait a moment, and try again.",
    "offline": _REPLUG,
    "detached": "Run `adb attach` for it.",
    "no permissions": (
        "Install the udev rules (`sudo apt install android-sdk-platform-tools-common`), "
        "join the group plugdev, log in again, and plug it in again."
    ),
    **dict.fromkeys(("bootloader", "recovery", "rescue", "sideload", "host"), "Restart it into Android."),
}
# A serial may hold spaces, as in "adb-1a2b (2)._adb-tls-connect._tcp", and so may a state:
#   "0123abcd               no permissions (user in plugdev group); see [...] usb:1-4 transport_id:2"
#   "0123abcd               device usb:1-4 product:CPH2585 model:CPH2585 device:OP5D35L1 transport_id:3"
_LINE = re.compile(rf"(.+)\s({'|'.join(_REMEDIES)}|unknown)((?:;| \().*|(?:\s\S+:\S*|\s\d[\d.-]*X?)*)")


@dataclass(frozen=True)
class PhoneInfo:
    serial: str
    state: str
    name: str
    """The model, or the serial until the phone is authorised."""

    @property
    def ready(self) -> bool:
        return self.state == "device"

    @property
    def remedy(self) -> str:
        """What makes it ready; empty when it is."""
        return _REMEDIES.get(self.state, _REPLUG)


def parse_phones(listing: str) -> list[PhoneInfo]:
    """From the adb server's answer to `host:devices-l`."""
    phones = []
    for line in filter(None, map(str.strip, listing.splitlines())):
        known = _LINE.fullmatch(line)
        serial, state, details = known.groups() if known else [*line.split(maxsplit=2), "unknown", ""][:3]
        model = re.search(r"\smodel:(\S+)", details)
        phones.append(
            PhoneInfo(serial.strip(), state, model[1].replace("_", " ") if model else serial.strip())
        )
    return phones
