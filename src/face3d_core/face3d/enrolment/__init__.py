"""Decides what may go into a gallery, and under whose name."""

from face3d.enrolment.enrolment import Enrolment

__all__ = ["Enrolment"]
