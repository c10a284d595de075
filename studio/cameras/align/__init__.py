"""Making poses fit their photos."""
