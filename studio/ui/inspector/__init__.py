"""The Scene panel: what a scene holds, and the edits that clean it."""
