"""The console as a node. Its pages are in `face3d.console`; this is their way to the robot."""
