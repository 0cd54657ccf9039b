# Build from the repository's root. The base image exists for x86-64 and Arm.
FROM ros:jazzy-ros-base

SHELL ["/bin/bash", "-o", "pipefail", "-c"]

# Versions follow the base image's Ubuntu release.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-opencv python3-venv \
    && rm -rf /var/lib/apt/lists/*

# ROS, NumPy and OpenCV come from the system, and NumPy is held at the release that they were built against.
RUN python3 -m venv --system-site-packages /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir \
        "numpy==1.26.*" "av>=12" "onnxruntime>=1.18" "pyarrow>=15" "pydantic>=2.7" "rosbags>=0.11" "tqdm>=4.66"
ENV PATH="/opt/venv/bin:${PATH}"

WORKDIR /opt/gatepilot
COPY . .
RUN . /opt/ros/jazzy/setup.sh && python3 -m colcon build && rm -rf build log

ENTRYPOINT ["/bin/bash", "-c", "source /opt/gatepilot/install/setup.bash && exec \"$@\"", "entrypoint"]
CMD ["gatepilot", "demo"]
