"""Reads and writes bags."""
