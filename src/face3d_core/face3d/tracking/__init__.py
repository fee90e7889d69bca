"""Finds faces, follows them, and tells them from pictures."""
