"""A side-scrolling platformer: compiled, deterministic, with snapshots."""
