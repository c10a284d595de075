"""The application. Only `studio.ui` imports Qt."""

VERSION = "0.1.0"
