"""How much the camera and photo readers accept. docs/poses.md states these."""

MAX_CAMERAS = 100_000
MAX_SIDE = 65_535
"""Of a camera's image, in pixels."""
MAX_JSON_BYTES = 128 << 20
MAX_PHOTO_PIXELS = 160_000_000
MAX_FOLDER_ENTRIES = 500_000
"""Files and folders that are looked at in a search for photos."""
