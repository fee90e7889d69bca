"""The `face3d` command."""
