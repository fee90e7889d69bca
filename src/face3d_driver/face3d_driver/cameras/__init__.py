"""One back end for each camera SDK, behind `face3d_driver.cameras.camera.Camera`."""

# By name: the module and class, and whether it can give colour. Launch files read this too, on a
# Python that has only the standard library.
BACK_ENDS = {
    "arducam": ("arducam:Arducam", False),
    "realsense": ("realsense:RealSense", True),
    "royale": ("royale:Royale", False),
}
