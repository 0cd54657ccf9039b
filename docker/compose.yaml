# docker compose -f docker/compose.yaml run demo
# AIRFRAME=bebop2 ADDRESS=... docker compose -f docker/compose.yaml up fly
services:
  demo: &gatepilot
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: gatepilot
    init: true
    shm_size: 512m  # each process has a 32 MB segment for frames
    network_mode: none

  fly:
    <<: *gatepilot
    # The drone's link, and ROS tools on the host, need the host's network and shared memory.
    network_mode: host
    ipc: host
    stop_signal: SIGINT
    environment: [GATEPILOT_NETWORK]
    volumes: ["../data:/data"]
    # For a serial port or a camera, add it here, as in: devices: [/dev/ttyUSB0, /dev/video0]
    command:
      - gatepilot
      - fly
      - --airframe=${AIRFRAME:-sim}
      - --address=${ADDRESS:-}
      - --limits=${LIMITS:-cautious}
      - --record=/data/flights
