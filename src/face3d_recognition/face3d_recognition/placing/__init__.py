"""Places the camera in the robot's frame, by TF."""
