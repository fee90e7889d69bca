"""Files of images, clouds and calibrations."""
