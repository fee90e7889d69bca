"""What every face3d node shares: start-up, parameters, network, diagnostics and messages."""
