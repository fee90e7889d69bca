"""Trained models: our own weights, and how other people's are fetched, converted and run."""
