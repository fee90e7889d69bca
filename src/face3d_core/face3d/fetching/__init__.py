"""Downloads other people's models from their makers, and checks them."""
