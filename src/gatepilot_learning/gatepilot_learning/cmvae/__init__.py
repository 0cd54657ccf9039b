"""The cross-modal VAE of Bonatti et al., arXiv 1909.06993, and its behaviour-cloning policy."""
