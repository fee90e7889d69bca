"""What the greeter says, and its voice."""
