"""Faces in photos: finding them, and rebuilding them in 3D."""
