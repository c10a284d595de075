"""One module for each kind of scene file. A reader takes its bytes and raises `BadScene`."""
