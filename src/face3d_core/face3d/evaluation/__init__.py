"""Measuring recognition on data sets and labelled bags, and tuning it."""
