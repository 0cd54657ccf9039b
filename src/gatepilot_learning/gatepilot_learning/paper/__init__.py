"""The CM-VAE paper's experiment: its five policies, its Table I and its figures."""
