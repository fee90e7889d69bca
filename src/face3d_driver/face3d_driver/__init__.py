"""Camera back ends and the driver node."""
