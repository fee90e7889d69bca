"""The recogniser, greeter and recorder nodes."""
