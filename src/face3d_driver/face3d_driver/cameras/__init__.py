"""One back end for each camera SDK, behind `face3d_driver.cameras.camera.Camera`."""
