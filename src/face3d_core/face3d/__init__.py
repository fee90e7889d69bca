"""Face recognition with time-of-flight cameras."""
