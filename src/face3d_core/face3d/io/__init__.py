"""Frames in and out: recordings, bags, messages and cloud files."""
