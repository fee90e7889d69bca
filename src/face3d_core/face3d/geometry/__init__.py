"""Poses, meshes, light and drawing: mathematics that knows no camera or file."""
