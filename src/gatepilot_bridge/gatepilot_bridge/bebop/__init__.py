"""The Parrot Bebop 2, over its own protocol, ARSDK3."""
