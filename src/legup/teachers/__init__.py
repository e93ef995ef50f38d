"""Simulated teachers."""
