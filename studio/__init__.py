"""The application. Only `studio.ui` imports Qt."""
