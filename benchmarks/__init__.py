"""Speed and accuracy, measured beside the targets."""
