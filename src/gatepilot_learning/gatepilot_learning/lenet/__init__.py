"""The LeNet that clones a pilot: from one picture, the state that the drone had a moment later."""
