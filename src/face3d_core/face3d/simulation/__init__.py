"""Simulated people, prints and rooms, as a depth camera or a phone sees them."""
