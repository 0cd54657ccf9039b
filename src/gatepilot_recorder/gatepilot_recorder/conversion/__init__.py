"""Bags to a dataset."""
