"""The running stack: its settings, its processes, and the nodes in each."""
