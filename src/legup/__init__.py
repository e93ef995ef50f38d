"""Learning that asks for help."""
