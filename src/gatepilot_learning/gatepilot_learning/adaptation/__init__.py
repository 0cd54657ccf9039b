"""Fits a shipped model to the user's own site, from footage with no labels."""
