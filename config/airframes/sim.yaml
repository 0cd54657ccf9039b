# The built-in simulator.
kind: sim
