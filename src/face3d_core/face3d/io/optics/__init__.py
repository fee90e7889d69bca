"""From what a lens saw to an upright pinhole frame."""
