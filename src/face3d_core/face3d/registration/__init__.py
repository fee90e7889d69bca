"""Aligning a face with the mean face or with another face."""
