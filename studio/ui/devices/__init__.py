"""The phones that are plugged in, and the one that the project is deployed to."""
