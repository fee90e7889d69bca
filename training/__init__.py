"""Rebuilds the weights that ship with face3d. docs/models.md gives the commands."""
