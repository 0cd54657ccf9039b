# A typical Bebop 2 at 856x480. The figures are bebop_autonomy's, rounded; the drone has removed the distortion itself.
image_width: 856
image_height: 480
camera_matrix: {rows: 3, cols: 3, data: [537.3, 0, 427.3, 0, 527.0, 240.2, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}
