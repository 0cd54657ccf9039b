"""The memory of a tracking model: gates carried forward by odometry, and which of them is next."""
