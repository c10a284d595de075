"""Splat arrays, their file formats, and edits to them."""
