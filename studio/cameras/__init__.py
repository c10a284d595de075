"""Cameras, their file formats, photos and alignment."""
