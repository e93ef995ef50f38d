"""The spec, the run loop and the run file."""
