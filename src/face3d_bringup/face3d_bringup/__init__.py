"""The demo, and starting nodes where there is no `ros2 launch`."""
