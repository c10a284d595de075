"""Image metrics, benchmarks, recordings and reports."""
