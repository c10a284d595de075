"""Runs a frame plan on this computer."""
