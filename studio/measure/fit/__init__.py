"""Fit to phone: the best-looking scene and settings that hold a frame rate and a memory budget."""
