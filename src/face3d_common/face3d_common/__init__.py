"""What every face3d node shares: start-up, lifecycle, parameters, network and diagnostics."""
