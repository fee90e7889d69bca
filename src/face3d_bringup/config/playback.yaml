# For a recogniser behind a driver that plays a recording. The driver has applied the config's
# sensor settings, or the bag's own, and they must not be applied twice.
/**/recognizer:
  ros__parameters:
    sensor:
      preset: face3d
      depth_topic: tof/depth/image_raw
      intensity_topic: tof/intensity/image_raw
      info_topic: tof/camera_info
      cloud_topic: tof/points
      color_topic: tof/image_color
      intensity_info_topic: tof/intensity/camera_info
      color_info_topic: tof/color/camera_info
      unit: m
      radial: false
      roll: 0
      axes: optical
      intensity: plain
      skip_repeats: false
