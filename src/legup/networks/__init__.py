"""Genes as arrays, and the networks they encode."""
