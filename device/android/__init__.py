"""Runs a frame plan on a phone: adb, the APK, deployment and telemetry."""
