"""Scene, settings and device limits in; a frame plan and frames out."""
