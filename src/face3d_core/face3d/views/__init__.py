"""Pictures and clouds that show what the recogniser saw, for files and for RViz."""
