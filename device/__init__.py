"""Whatever runs a frame plan. Knows no splat layout, and imports nothing from `studio`."""
