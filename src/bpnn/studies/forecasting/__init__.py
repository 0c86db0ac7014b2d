"""Continuing a series."""
