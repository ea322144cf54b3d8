"""The graph's wiring, and the wrapper that makes each run of it one safe turn."""
