"""The recognition methods. `face3d.config.methods` lists them."""
