# Build from the repository's root. The base image exists for x86-64 and Arm.
FROM ros:jazzy-ros-base

SHELL ["/bin/bash", "-o", "pipefail", "-c"]

# Versions follow the base image's Ubuntu release.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-opencv python3-venv \
    && rm -rf /var/lib/apt/lists/*

# ROS and OpenCV come from the system.
COPY docker/requirements.txt /tmp/
RUN python3 -m venv --system-site-packages /opt/venv && /opt/venv/bin/pip install --no-cache-dir -r /tmp/requirements.txt
ENV PATH="/opt/venv/bin:${PATH}"

WORKDIR /opt/gatepilot
COPY . .
RUN . /opt/ros/jazzy/setup.sh && python3 -m colcon build && rm -rf build log

ENTRYPOINT ["/bin/bash", "-c", "source /opt/gatepilot/install/setup.bash && exec \"$@\"", "entrypoint"]
CMD ["gatepilot", "demo"]
