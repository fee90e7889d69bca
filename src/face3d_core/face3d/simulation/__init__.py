"""Simulated people, prints and rooms, as a time-of-flight camera sees them."""
