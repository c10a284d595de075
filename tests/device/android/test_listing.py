import pytest

from device.android.listing import PhoneInfo, parse_phones

NO_PERMISSIONS = (
    "no permissions (user in plugdev group; are your udev rules wrong?); see [http://x/device.html]"
)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "0123abcd               device usb:1-4 product:CPH2585 model:CPH2585 transport_id:3",
            ("0123abcd", "device", "CPH2585"),
        ),
        (
            "0123abcd               device 2-1.3 model:Pixel_9a transport_id:3\r",
            ("0123abcd", "device", "Pixel 9a"),
        ),
        (
            "adb-1a2b-xyz (2)._adb-tls-connect._tcp device product:p model:M device:d transport_id:9",
            ("adb-1a2b-xyz (2)._adb-tls-connect._tcp", "device", "M"),
        ),
        ("my device name         offline transport_id:1", ("my device name", "offline", "my device name")),
        ("(no serial number)     device usb:1-1", ("(no serial number)", "device", "(no serial number)")),
        (
            f"0123abcd               {NO_PERMISSIONS} usb:1-4 transport_id:2",
            ("0123abcd", "no permissions", "0123abcd"),
        ),
        ("[fe80::1]:5555\tunauthorized", ("[fe80::1]:5555", "unauthorized", "[fe80::1]:5555")),
        ("0123abcd               dreaming usb:1-4 transport_id:2", ("0123abcd", "dreaming", "0123abcd")),
    ],
)
def test_a_line(line, expected):
    (phone,) = parse_phones(line + "\n\n")
    assert phone == PhoneInfo(*expected)
    assert phone.ready == (not phone.remedy) == (expected[1] == "device")
