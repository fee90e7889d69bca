"""From frames to named faces."""

from face3d.pipeline.pipeline import Pipeline

__all__ = ["Pipeline"]
