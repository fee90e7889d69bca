# For amd64 and arm64. From the repository's root:
#   docker buildx build --platform linux/amd64,linux/arm64 -f docker/Dockerfile -t face3d .
FROM ros:jazzy

SHELL ["/bin/bash", "-o", "pipefail", "-c"]

# Ubuntu drops superseded versions from its archive, so a pin here would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends espeak-ng libusb-1.0-0 python3-venv \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /tmp/face3d
COPY pyproject.toml LICENSE ./
COPY locks/sourced.txt locks/
COPY src src

# colcon writes its own interpreter into each node's first line, so it runs from the venv.
# hadolint ignore=SC1091
RUN python3 -m venv --system-site-packages /opt/face3d/venv \
    && /opt/face3d/venv/bin/pip install --no-cache-dir -c locks/sourced.txt ".[arducam,console,realsense]" \
    && source /opt/ros/jazzy/setup.bash \
    && /opt/face3d/venv/bin/python -m colcon build --base-paths src \
        --install-base /opt/face3d/install --cmake-args -DBUILD_TESTING=OFF \
    && rm -rf /tmp/face3d \
    && install -d -o 1000 -g 1000 -m 700 /data

COPY --chmod=755 docker/entrypoint.sh /entrypoint.sh

# The gallery, fetched models, compiled kernels and logs all live under the home folder.
ENV HOME=/data PATH=/opt/face3d/venv/bin:$PATH
USER 1000:1000
WORKDIR /data
VOLUME /data
STOPSIGNAL SIGINT
ENTRYPOINT ["/entrypoint.sh"]
CMD ["ros2", "launch", "face3d_bringup", "face3d.launch.py"]
