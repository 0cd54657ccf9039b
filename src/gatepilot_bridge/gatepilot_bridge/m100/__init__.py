"""The DJI Matrice 100, over its open serial protocol."""
