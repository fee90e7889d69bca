# FACE3D_CAMERA=realsense docker compose -f docker/compose.yaml up -d
name: face3d

services:
  face3d:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: face3d
    command:
      - ros2
      - launch
      - face3d_bringup
      - face3d.launch.py
      - camera:=${FACE3D_CAMERA:-arducam}
      - network:=${FACE3D_NETWORK:-local}
      - console:=${FACE3D_CONSOLE:-false}
      - lan:=${FACE3D_LAN:-false}
    environment:
      ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}
    restart: unless-stopped
    init: true
    stop_grace_period: 20s

    # The robot's other nodes reach these through the host's loopback and its /dev/shm. That also
    # gives enough of it: the nodes need 50 MB, and Docker's own has 64. If you take these two
    # lines out, add `shm_size: 512mb`.
    network_mode: host
    ipc: host

    # A fixed `devices` list would lose a camera that is plugged in again.
    device_cgroup_rules:
      - c 81:* rmw # video4linux: Arducam on CSI, RealSense
      - c 89:* rmw # I2C
      - c 116:* rmw # sound
      - c 189:* rmw # USB
      # The media controller, for Arducam on CSI. The kernel picks its number at boot; 0 is none.
      - c ${FACE3D_MEDIA_MAJOR:-0}:* rmw
    # The host numbers its group i2c as it likes, and the image has none.
    group_add: [audio, plugdev, video, "${FACE3D_I2C_GROUP:-dialout}"]
    # Arducam's SDK reads the board's model under /sys/firmware, which Docker hides.
    security_opt: [systempaths=unconfined]
    volumes:
      - /dev:/dev
      - data:/data

volumes:
  data:
