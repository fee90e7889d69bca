"""Rebuilds a face in 3D from photos."""
