"""The recogniser's services and its action."""
