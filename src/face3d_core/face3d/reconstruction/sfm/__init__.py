"""Structure from motion, which needs no head model."""
