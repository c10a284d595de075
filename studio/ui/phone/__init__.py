"""The Phone panel: touch settings, telemetry, connections and tools."""
