"""What learns by itself."""
