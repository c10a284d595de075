"""Changing a project's cameras: by hand, from point pairs, and automatically."""
