"""What the window and the commands open: a scene with its cameras, photos, edits and settings."""
